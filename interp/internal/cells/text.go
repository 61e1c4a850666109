package cells

import (
	"cmp"
	"fmt"
	"go/token"
	"regexp"
	"strconv"
	"strings"

	"github.com/gorepl/gorepl/internal/gls"
	"github.com/gorepl/gorepl/interp/internal/source"
	"github.com/gorepl/gorepl/interp/internal/vm"
)

// Text is the source of a cell, and where it came from.
type Text struct {
	Name      string
	FirstLine int
	Dir       string
	Source    string

	id    int
	lines []string
}

// An Error is a reason why a cell does not compile.
type Error struct {
	Site    *vm.Site
	Message string
}

func (e *Error) Error() string { return e.Message }

// directive makes the source after it count as being at this place in t. It uses a number for the
// file, as a name could be anything.
func (t *Text) directive(line, column int) string {
	return fmt.Sprintf("/*line %s:%d:%d*/", t.fileName(), line, column)
}

func (t *Text) fileName() string { return source.Mark + strconv.Itoa(t.id) }

func (c *cell) textOf(id int) *Text { return cmp.Or(c.texts[id], c.fileTexts[id]) }

func (t *Text) split() []string {
	if t.lines == nil {
		t.lines = strings.Split(strings.TrimRight(t.Source, " \t\r\n"), "\n")
	}
	return t.lines
}

// site describes a place in t, whose first line is 1 here.
func (t *Text) site(line, column int) *vm.Site {
	if line > len(t.split()) { // in the code that closes a cell
		line = len(t.lines)
		column = len(t.lines[line-1]) + 1
	}
	text := strings.TrimSuffix(t.lines[line-1], "\r")
	return &vm.Site{Site: gls.Site{File: t.Name, Line: t.FirstLine + line - 1}, Column: column, Text: text}
}

func (t *Text) siteAt(offset int) *vm.Site {
	before := t.Source[:offset]
	return t.site(1+strings.Count(before, "\n"), offset-strings.LastIndexByte(before, '\n'))
}

// Site implements lower.Linker.
func (c *cell) Site(pos token.Pos, function string) *vm.Site {
	position := c.fset.Position(pos)
	site := &vm.Site{Site: gls.Site{File: position.Filename, Line: position.Line}, Column: position.Column}
	if number, ours := strings.CutPrefix(position.Filename, source.Mark); ours {
		id, _ := strconv.Atoi(number)
		if c.textOf(id) == nil {
			return nil
		}
		site = c.textOf(id).site(position.Line, position.Column)
	} else if position.Filename == "" {
		return nil
	}
	site.Function = function
	return site
}

func (c *cell) errorAt(pos token.Pos, message string) *Error {
	site := c.Site(pos, "")
	if site == nil {
		site = c.text.site(1, 1)
	}
	return &Error{site, c.unmangleMessage(message)}
}

func (c *cell) fail(pos token.Pos, format string, args ...any) {
	panic(c.errorAt(pos, fmt.Sprintf(format, args...)))
}

var (
	mangled    = regexp.MustCompile(`[\pL\p{Nd}_]*` + source.Mark + `[a-z]*\d*`)
	numberedAt = regexp.MustCompile(source.Mark + `(\d+):(\d+):(\d+)`)
)

// unmangleMessage leaves only the user's own names in a message.
func (c *cell) unmangleMessage(message string) string {
	message = numberedAt.ReplaceAllStringFunc(message, func(position string) string {
		var id, line, column int
		if _, err := fmt.Sscanf(position, source.Mark+"%d:%d:%d", &id, &line, &column); err != nil || c.textOf(id) == nil {
			return "an earlier cell"
		}
		return c.textOf(id).site(line, column).String()
	})
	return mangled.ReplaceAllStringFunc(message, func(name string) string {
		if d := c.visible[name]; d != nil && d.kind == token.TYPE && c.lookup(d.name) != d {
			return "earlier " + d.name
		}
		return source.Unmangle(name)
	})
}
