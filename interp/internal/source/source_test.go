package source

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// Whatever the text, each byte goes to exactly one piece and keeps its place.
func TestSplitKeepsEveryByteInPlace(t *testing.T) {
	words := []string{
		"import", `"fmt"`, "type", "const", "func", "var", "x", "é", "(", ")", "{", "}", "[", "]", ";", "\n", "\r\n", "=", "1",
		"// c\n", "/* c */", "/* a\nb */", "`raw\n`", `"`, "`", "/*", "'",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text string
		for range random.IntN(25) {
			text += words[random.IntN(len(words))] + " "
		}
		p := Split(text)
		for i := range len(text) {
			copies := 0
			for _, piece := range [][]byte{p.Imports, p.Declarations, p.Statements} {
				if piece[i] == text[i] {
					copies++
				} else if piece[i] != ' ' {
					t.Fatalf("%q: byte %d became %q", text, i, piece[i])
				}
			}
			if blank := text[i] == ' ' || text[i] == '\n'; blank && copies != 3 || !blank && copies != 1 {
				t.Fatalf("%q: byte %d is in %d pieces", text, i, copies)
			}
		}
	}
}

func TestSplitSortsDeclarationsFromStatements(t *testing.T) {
	p := Split("import \"os\" /* a\nb */ func (T) m() {}; func() {}()\ntype T int\nvar v T")
	for piece, want := range map[*[]byte]string{
		&p.Imports: `import "os" /* a b */`, &p.Declarations: "func (T) m() {}; type T int", &p.Statements: "func() {}() var v T",
	} {
		if got := strings.Join(strings.Fields(string(*piece)), " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestVetRefusesPastTheLimits(t *testing.T) {
	nested := func(n int) string { return strings.Repeat("(", n) + "1" + strings.Repeat(")", n) }
	for text, want := range map[string]string{
		nested(MaxNesting):             "",
		"s := `\n//go:embed x\n`":      "",
		nested(MaxNesting + 1):         "nest more than",
		strings.Repeat(" ", MaxSize+1): "larger than",
		"//go:embed x\nvar s string":   "//go:embed is not supported",
		"a" + Mark + "1 := 2":          "reserved",
		"f(]":                          "expected )",
	} {
		if p := Vet(text); (p == nil) != (want == "") || p != nil && !strings.Contains(p.Message, want) {
			t.Errorf("%.30q: got %v, want %q", text, p, want)
		}
	}
}
