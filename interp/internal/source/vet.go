package source

import (
	"fmt"
	"go/scanner"
	"go/token"
	"strings"
)

// The limits on one cell or file. The stages after the parser recurse.
const (
	MaxSize    = 16 << 20
	MaxNesting = 1000
)

// A Problem is something wrong at an offset in a text.
type Problem struct {
	Offset  int
	Message string
}

// Vet finds what the parser would miss, or would blame on code that the user didn't write.
func Vet(text string) (found *Problem) {
	if len(text) > MaxSize {
		return &Problem{0, "the source is larger than 16 MiB"}
	}
	report := func(offset int, format string, args ...any) {
		if found == nil {
			found = &Problem{offset, fmt.Sprintf(format, args...)}
		}
	}
	file := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(file, []byte(text), func(at token.Position, message string) { report(at.Offset, "%s", message) }, scanner.ScanComments)
	closers := map[token.Token]token.Token{token.LPAREN: token.RPAREN, token.LBRACK: token.RBRACK, token.LBRACE: token.RBRACE}
	var open []item
	for found == nil {
		pos, tok, literal := s.Scan()
		switch offset, last := file.Offset(pos), len(open)-1; {
		case tok == token.EOF && last >= 0:
			report(open[last].offset, "this %s is never closed", open[last].token)
		case tok == token.EOF:
			return found
		case tok == token.IDENT && strings.Contains(literal, Mark):
			report(offset, "the letter %s (U+01C3) is reserved, and cannot be in a name", Mark)
		case tok == token.COMMENT && (strings.HasPrefix(literal, "//go:embed ") || strings.HasPrefix(literal, "//go:linkname ")):
			report(offset, "%s is not supported: it needs the linker", strings.Fields(literal)[0])
		case nesting(tok) > 0 && len(open) == MaxNesting:
			report(offset, "brackets nest more than %d deep", MaxNesting)
		case nesting(tok) > 0:
			open = append(open, item{offset: offset, token: tok})
		case nesting(tok) < 0 && last < 0:
			report(offset, "unexpected %s", tok)
		case nesting(tok) < 0 && tok != closers[open[last].token]:
			report(offset, "unexpected %s, expected %s", tok, closers[open[last].token])
		case nesting(tok) < 0:
			open = open[:last]
		}
	}
	return found
}
