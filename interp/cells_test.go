package interp_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gorepl/gorepl/interp"
)

// TestCells runs the scripts in testdata/cells. A line "// %%" starts a cell. The lines of a cell
// that start with "//>" are all that it must print, show or fail with.
func TestCells(t *testing.T) {
	paths, err := filepath.Glob("testdata/cells/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatal("no scripts", err)
	}
	report := interp.Builtin{Name: "report", Func: func(extra ...int) int { return 40 + len(extra) }, Shown: true}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			s := newSession(t, report)
			for _, cell := range strings.Split(string(text), "// %%\n")[1:] {
				var source, want []string
				for line := range strings.SplitSeq(cell, "\n") {
					if expected, ok := strings.CutPrefix(line, "//> "); ok {
						want = append(want, expected)
					} else {
						source = append(source, line)
					}
				}
				s.expect(strings.Join(source, "\n"), strings.Join(want, "\n"))
			}
		})
	}
}

func TestIsComplete(t *testing.T) {
	for text, want := range map[string]bool{
		"": true, "x := 1": true, "f(1,\n2)": true, "x++": true, "// note": true, "}": true, `"open`: true, "x /* a */": true,
		"f(": false, "if x {": false, "`raw": false, "/* open": false, "1 +": false, "x.": false, "a, ": false, "x :=": false,
	} {
		if got := interp.IsComplete(text); got != want {
			t.Errorf("IsComplete(%q) = %v", text, got)
		}
	}
}
