package interp_test

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	yaegi "github.com/traefik/yaegi/interp"

	"github.com/gorepl/gorepl/interp"
)

const loopDeclarations = `
import "strings"
type model struct{ steps int }
type stepper interface{ step(int) int }
func (m *model) step(i int) int { return i + 1 }
func add(a, b int) int { return a + b }
`

var loops = []struct{ name, before, body string }{
	{"scalar", "", "s += i * i % 7"},
	{"host_call", "b := new(strings.Builder)", "s += b.Len()"},
	{"call", "", "s = add(s, i)"},
	{"closure_call", "f := func(i int) { s += i }", "f(i)"},
	{"closure_make", "", "j := i; s += func() int { return j }()"},
	{"interface_call", "var m stepper = &model{}", "s = m.step(s)"},
	{"append", "var list []int", "list = append(list, i)"},
	{"slice", "x := make([]float32, 64)", "x[i&63] += 1"},
	{"field", "m := &model{}", "m.steps++"},
	{"map", "m := map[int]int{}", "m[i&63]++"},
}

// BenchmarkBesideYaegi reports the time for one turn of each loop, and its ratio to yaegi's alone.
func BenchmarkBesideYaegi(b *testing.B) {
	const turns = 20000
	for _, loop := range loops {
		b.Run(loop.name, func(b *testing.B) {
			function := fmt.Sprintf("func loop() int { s := 0; %s\nfor i := 0; i < %d; i++ { %s }; return s }", loop.before, turns, loop.body)
			var ours func() int
			s := newSession(b, interp.Builtin{Name: "export", Func: func(f func() int) { ours = f }})
			s.expect(loopDeclarations+function+"\nexport(loop)", "")
			peer := aloneInYaegi(b, loopDeclarations+function)
			best := [2]time.Duration{time.Hour, time.Hour}
			for b.Loop() {
				var results [2]int
				for i, f := range []func() int{ours, peer} {
					start := time.Now()
					results[i] = f()
					best[i] = min(best[i], time.Since(start))
				}
				if results[0] != results[1] {
					b.Fatal("the results differ:", results)
				}
			}
			b.ReportMetric(float64(best[0])/turns, "ns/op")
			b.ReportMetric(float64(best[0])/float64(best[1]), "×yaegi")
		})
	}
}

func aloneInYaegi(b *testing.B, source string) func() int {
	in := yaegi.New(yaegi.Options{})
	if err := in.Use(yaegi.Exports{"strings/strings": {"Builder": reflect.ValueOf((*strings.Builder)(nil))}}); err != nil {
		b.Fatal(err)
	}
	if _, err := in.Eval(source); err != nil {
		b.Fatal(err)
	}
	f, err := in.Eval("loop")
	if err != nil {
		b.Fatal(err)
	}
	return f.Interface().(func() int)
}

// BenchmarkOneLineCell reports the median time to compile and run one.
func BenchmarkOneLineCell(b *testing.B) {
	s := newSession(b)
	s.expect("x, words := 1, []string{}", "")
	cells := []string{"x := x + 1", "words = append(words[:0], fmt.Sprint(x))", "func f(n int) int { return n * x }", "_ = math.Sqrt(float64(f(2)))"}
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		if err := s.start(context.Background(), cells[len(times)%len(cells)]); err != nil {
			b.Fatal(err)
		}
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(float64(times[len(times)/2]), "ns/op")
}

// BenchmarkStop reports how long a runaway recursion goes on for, and an interrupted wait in a library.
func BenchmarkStop(b *testing.B) {
	for name, source := range map[string]string{
		"recursion": "func down(n int) int { return down(n+1) + 1 }; down(0)",
		"interrupt": "r, _ := io.Pipe(); interrupt(); r.Read(make([]byte, 1))",
	} {
		b.Run(name, func(b *testing.B) {
			var interrupt func()
			s := newSession(b, interp.Builtin{Name: "interrupt", Func: func() { time.AfterFunc(time.Millisecond, interrupt) }})
			for b.Loop() {
				ctx, cancel := context.WithCancel(context.Background())
				if interrupt = cancel; s.start(ctx, source) == nil {
					b.Fatal("it ended by itself")
				}
			}
		})
	}
}
