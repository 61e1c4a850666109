package interp_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorepl/gorepl/interp"
)

const (
	definitions = `type Point struct{ X, Y int }
		func (p Point) Sum() int { return p.X + p.Y }
		type Stack[T any] struct{ items []T }
		func (s *Stack[T]) Push(v T) { s.items = append(s.items, v) }
		type Summer interface{ Sum() int }
		const limit = 3
		func twice(n int) int { return 2 * n }
		func first[T any](all []T) T { return all[0] }
		n, words, p := 7, []string{"a", "b"}, Point{1, 2}
		var stack Stack[int]`
	inspection = `stack.Push(1); stack.items = stack.items[1:]; fmt.Sprint(n, words, p, Summer(p).Sum(), limit, twice(n), first(words), stack)`
	inspected  = "= 7 [a b] {1 2} 3 3 14a{[]}"
)

var wellTyped = []string{
	`n := twice(n) + limit; n`,
	`n, err := strconv.Atoi(words[0]); err`,
	`var p, q = Point{X: n}, &p; q.Sum() + p.Y`,
	`type Point struct{ X, Y, Z float64 }; p := Point{1, 2, 3}; p`,
	`func (p Point) Sum() int { return p.X * p.Y }; p.Sum()`,
	`func (p *Point) Scale(by int) { p.X *= by }; p.Scale(2)`,
	`func twice(s string) (string, error) { return s + s, nil }; must(twice("a"))`,
	`func first[K comparable, V ~int | ~string](m map[K]V, k K) V { return m[k] }; first(map[int]string{1: "a"}, 1)`,
	`func (s *Stack[T]) Top() T { return first(s.items) }; stack.Push(n); stack.Top()`,
	`const ( limit = iota + 1; other ); var grid [other][limit]int; len(grid)`,
	`import str "strings"; words := str.Fields("c d"); words[1:]`,
	`for i, w := range words { if i > 0 { continue }; fmt.Println(i, w) }`,
	`switch v := any(p).(type) { case Summer: n = v.Sum(); default: panic(v) }`,
	`type Named struct { Point; *Stack[string]; name string }; Named{Point: p}.Sum()`,
	`type Summer = fmt.Stringer; var s Summer = time.Second; s.String()`,
	`c := make(chan int, 1); select { case c <- n: n, ok := <-c; _, _ = n, ok; default: }`,
	`defer func() { recover() }(); outer: for range limit { break outer }`,
	`slices.SortFunc(words, func(a, b string) int { return cmp.Compare(b, a) }); words`,
	`func init() { n++ }; var f func(...int) = nil; f == nil`,
}

var roughToken = regexp.MustCompile(`\w+|"[^"]*"|:=|<-|\.\.\.|[-+*=]=|\+\+|\S`)

// mistype cuts a cell short, or drops, swaps, adds or replaces a few of its tokens.
func mistype(r *rand.Rand) string {
	cell := func() string { return wellTyped[r.IntN(len(wellTyped))] }
	if r.IntN(5) == 0 {
		source := cell()
		return source[:r.IntN(len(source))]
	}
	tokens, others := roughToken.FindAllString(cell(), -1), roughToken.FindAllString(cell()+" _ nil \n", -1)
	for range 1 + r.IntN(2) {
		i, j, other := r.IntN(len(tokens)), r.IntN(len(tokens)), others[r.IntN(len(others))]
		switch r.IntN(5) {
		case 0:
			tokens = slices.Delete(tokens, i, i+1)
		case 1:
			tokens[i], tokens[j] = tokens[j], tokens[i]
		case 2:
			tokens = slices.Insert(tokens, i, other)
		default:
			tokens[i] = other
		}
	}
	return strings.Join(tokens, " ")
}

func TestMistypedCellsChangeNothing(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			var s *session
			for range 500 {
				if s == nil {
					s = newSession(t)
					s.expect(definitions, "")
				}
				source := mistype(r)
				ctx, cancel := context.WithTimeout(t.Context(), time.Second) // it may have become an endless loop
				err := s.start(ctx, source)
				cancel()
				if shown := fmt.Sprint(s.seen(), err); strings.Contains(shown, "internal error") || strings.Contains(shown, "ǃ") {
					t.Errorf("%s\ngave %s", source, shown)
				}
				if _, refused := errors.AsType[*interp.CompileError](err); !refused {
					s = nil // it ran, and may change anything
				} else if got := s.run(inspection); got != inspected {
					t.Fatalf("after %s\nthe session has %s", source, got)
				}
			}
		})
	}
}
