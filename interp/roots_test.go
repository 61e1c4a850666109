package interp_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gorepl/gorepl/internal/gls"
	"github.com/gorepl/gorepl/interp"
)

// roots describes those that can reach the tracked type, and what their closures have captured.
func (s *session) roots() (list []string) {
	var add func(prefix string, r interp.Root)
	add = func(prefix string, r interp.Root) {
		switch v := r.Value.Interface().(type) {
		case *strings.Builder:
			list = append(list, fmt.Sprint(prefix, r.Name, "=", v))
		case func():
			captures, _ := interp.Captures(r.Value)
			for _, c := range captures {
				add(prefix+r.Name+" captures ", c)
			}
		}
	}
	s.Roots(func(roots []interp.Root) {
		for _, r := range roots {
			prefix := ""
			if r.Earlier {
				prefix = "earlier "
			} else if r.Local {
				prefix = fmt.Sprintf("[%s|%s|%s] ", r.StartedAt, r.Function, r.At)
			}
			add(prefix, r)
		}
	})
	slices.Sort(list)
	return list
}

const named = "func named(s string) *strings.Builder { b := new(strings.Builder); b.WriteString(s); return b }"

func TestRootsNameVariablesCapturesAndLocals(t *testing.T) {
	var s *session
	var got []string
	s = newSession(t, interp.Builtin{Name: "look", Func: func() { got = s.roots() }})
	s.expect(named+`
		top, old := named("t"), named("o")
		func useOld() { old.Len() }
		func counter() func() { kept := named("k"); return func() { kept.Len() } }
		step := counter()
		release := make(chan bool)
		func worker(view *strings.Builder) { <-release; view.Len() }
		go worker(named("v"))`, "")
	s.run(`old := 1`)
	s.expect(`func inner(arg *strings.Builder) {
			dead := named("d"); dead.Len()
			alive := named("a")
			look()
			alive.Len(); arg.Len()
		}
		inner(named("x"))`, "")
	want := []string{
		"[cell 1:8|worker|cell 1:7] view=v", "[|inner|cell 3:4] alive=a", "[|inner|cell 3:4] arg=x",
		"earlier old=o", "step captures kept=k", "top=t",
	}
	// The worker may not have reached its receive yet, but it is on that line.
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	s.expect("close(release)", "")
}

func TestRootsParksWriters(t *testing.T) {
	s := newSession(t)
	s.expect(`m := map[int]int{}
		var quit atomic.Bool
		var wg sync.WaitGroup
		wg.Go(func() { for i := 0; !quit.Load(); i++ { m[i%1000] = i; delete(m, (i+500)%1000) } })`, "")
	for range 200 {
		s.Roots(func(roots []interp.Root) {
			m := roots[slices.IndexFunc(roots, func(r interp.Root) bool { return r.Name == "m" })].Value
			count := 0
			for range m.Seq2() {
				count++
			}
			if count != m.Len() || m.Kind() != reflect.Map {
				t.Errorf("the map changed: %d entries, then %d", count, m.Len())
			}
		})
	}
	s.expect("quit.Store(true); wg.Wait()", "")
}

func TestLibrariesKnowTheUsersLine(t *testing.T) {
	s := newSession(t, interp.Builtin{Name: "here", Func: func() string { return gls.Here().String() + " " + gls.Here().Function }})
	s.expect(`func f() string {
		return here()
		}
		c := make(chan string)
		go func() { c <- here() }()
		fmt.Printf("%q\n", []string{f(), <-c, sync.OnceValue(here)()})`, `["cell 1:2 f" "cell 1:5 a func literal" "cell 1:6 "]`)
}

func TestRootsKnowWhatIsBeingReplaced(t *testing.T) {
	var s *session
	s = newSession(t, interp.Builtin{Name: "replaced", Func: func() (names string) {
		s.Roots(func(roots []interp.Root) {
			for _, r := range roots {
				if r.Replaced {
					names += r.Name
				}
			}
		})
		return names + "."
	}})
	s.expect(`x, y := "", 0; func indirect() string { return replaced() }`, "")
	s.expect(`x := indirect(); fmt.Print(x, replaced()); y := replaced(); for range 1 { x = replaced() }; y + x`, "x..= y.x.")
	s.expect(`var list []string; list = append(list, replaced()); list`, "= [.]")
}
