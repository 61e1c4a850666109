package generic_test

import (
	"cmp"
	"flag"
	"fmt"
	"iter"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	ourcmp "github.com/gorepl/gorepl/interp/internal/library/generic/cmp"
	ourmaps "github.com/gorepl/gorepl/interp/internal/library/generic/maps"
	ours "github.com/gorepl/gorepl/interp/internal/library/generic/slices"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // so that a failure repeats
	os.Exit(m.Run())
}

// outcome describes what f returns, or its panic.
func outcome(f func() any) (text string) {
	defer func() {
		if r := recover(); r != nil {
			text = fmt.Sprintf("panic: %T %v", r, r)
		}
	}()
	return fmt.Sprintf("%#v", f())
}

// same fails unless two functions have the same outcome.
func same(t rapid.TB, name string, ours, theirs func() any) {
	t.Helper()
	if got, want := outcome(ours), outcome(theirs); got != want {
		t.Fatalf("%s:\n got %s\nwant %s", name, got, want)
	}
}

type list[E any] []E

// shape shows all that can be seen of a slice.
func shape[E any](s list[E]) any { return []any{s == nil, len(s), s[:cap(s)]} }

func both[A, B any](a A, b B) any { return []any{a, b} }

// take collects the first n values of seq.
func take[V any](seq iter.Seq[V], n int) (values []V) {
	for v := range seq {
		if len(values) == n {
			break
		}
		values = append(values, v)
	}
	return values
}

func take2[K, V any](seq iter.Seq2[K, V], n int) (pairs []any) {
	for k, v := range seq {
		if len(pairs) == n {
			break
		}
		pairs = append(pairs, both(k, v))
	}
	return pairs
}

// A trial gives both versions of a function the same slice, and compares what they make of it.
type trial[E any] struct {
	t      *rapid.T
	array  list[E] // the slice with its spare capacity
	length int
	calls  *strings.Builder // to callbacks
}

func newTrial[E any](t *rapid.T, element *rapid.Generator[E]) trial[E] {
	n := rapid.SampledFrom([]int{0, 1, 2, 3, 5, 8, 13, 70}).Draw(t, "capacity")
	array := rapid.SliceOfN(element, n, n).Draw(t, "array")
	if n == 0 && rapid.Bool().Draw(t, "nil") {
		array = nil
	}
	return trial[E]{t, array, n - rapid.IntRange(0, n).Draw(t, "spare"), new(strings.Builder)}
}

func (r trial[E]) fresh() list[E] { return slices.Clip(slices.Clone(r.array))[:r.length] }

// agree calls use with each version, and also compares the callbacks and what is left in the array.
func agree[E, F any](r trial[E], name string, ours, theirs F, use func(F, list[E]) any) {
	run := func(f F) func() any {
		return func() any {
			s := r.fresh()
			r.calls.Reset()
			return []any{outcome(func() any { return use(f, s) }), shape(s), r.calls.String()}
		}
	}
	same(r.t, name, run(ours), run(theirs))
}

func checkAny[E any](t *rapid.T, element *rapid.Generator[E]) {
	type S = list[E]
	r, other := newTrial(t, element), newTrial(t, element).fresh()
	place := rapid.IntRange(-1, len(r.array)+1)
	i, j, v := place.Draw(t, "i"), place.Draw(t, "j"), element.Draw(t, "v")
	from := rapid.IntRange(0, len(r.array)).Draw(t, "from")
	to := rapid.IntRange(from, len(r.array)).Draw(t, "to")
	patience := rapid.SampledFrom([]int{math.MaxInt, math.MaxInt, 20, 900}).Draw(t, "patience")

	// A coarse order leaves ties, which show up any other sorting algorithm.
	order := func(a, b E) int {
		if fmt.Fprint(r.calls, a, b, ";"); r.calls.Len() > patience {
			panic("callback")
		}
		return len(fmt.Sprint(a)) - len(fmt.Sprint(b))
	}
	equal := func(a, b E) bool { return order(a, b) == 0 }
	match := func(a E) bool { return equal(a, v) }

	for _, values := range []func(S) S{func(S) S { return other }, func(s S) S { return s[from:to] }} {
		agree(r, "Insert", ours.Insert[S], slices.Insert, func(f func(S, int, ...E) S, s S) any { return shape(f(s, i, values(s)...)) })
		agree(r, "Replace", ours.Replace[S], slices.Replace, func(f func(S, int, int, ...E) S, s S) any { return shape(f(s, i, j, values(s)...)) })
	}
	agree(r, "Delete", ours.Delete[S], slices.Delete, func(f func(S, int, int) S, s S) any { return shape(f(s, i, j)) })
	agree(r, "DeleteFunc", ours.DeleteFunc[S], slices.DeleteFunc, func(f func(S, func(E) bool) S, s S) any { return shape(f(s, match)) })
	agree(r, "CompactFunc", ours.CompactFunc[S], slices.CompactFunc, func(f func(S, func(E, E) bool) S, s S) any { return shape(f(s, equal)) })
	agree(r, "Concat", ours.Concat[S], slices.Concat, func(f func(...S) S, s S) any { return shape(f(s, other, s)) })
	agree(r, "Reverse", ours.Reverse[S], slices.Reverse, func(f func(S), s S) any { f(s); return nil })
	agree(r, "AppendSeq", ours.AppendSeq[S], slices.AppendSeq, func(f func(S, iter.Seq[E]) S, s S) any { return shape(f(s, slices.Values(other))) })
	agree(r, "Collect", ours.Collect[E], slices.Collect, func(f func(iter.Seq[E]) []E, s S) any { return shape(f(slices.Values(s))) })
	agree(r, "Values", ours.Values[S], slices.Values, func(f func(S) iter.Seq[E], s S) any { return take(f(s), i) })
	agree(r, "IsSortedFunc", ours.IsSortedFunc[S], slices.IsSortedFunc, func(f func(S, func(E, E) int) bool, s S) any { return f(s, order) })
	agree(r, "IndexFunc", ours.IndexFunc[S], slices.IndexFunc, func(f func(S, func(E) bool) int, s S) any { return f(s, match) })
	agree(r, "ContainsFunc", ours.ContainsFunc[S], slices.ContainsFunc, func(f func(S, func(E) bool) bool, s S) any { return f(s, match) })
	agree(r, "EqualFunc", ours.EqualFunc[S, S], slices.EqualFunc, func(f func(S, S, func(E, E) bool) bool, s S) any { return both(f(s, other, equal), f(s, s, equal)) })
	agree(r, "CompareFunc", ours.CompareFunc[S, S], slices.CompareFunc, func(f func(S, S, func(E, E) int) int, s S) any { return both(f(s, other, order), f(s, s[:to], order)) })
	agree(r, "BinarySearchFunc", ours.BinarySearchFunc[S, E, E], slices.BinarySearchFunc, func(f func(S, E, func(E, E) int) (int, bool), s S) any { return both(f(s, v, order)) })
	agree(r, "Chunk", ours.Chunk[S], slices.Chunk, func(f func(S, int) iter.Seq[S], s S) any {
		var shapes []any
		chunks := f(s, i)
		for _, chunk := range append(take(chunks, j), take(chunks, -1)...) {
			shapes = append(shapes, shape(chunk))
		}
		return shapes
	})

	copied := func(f func(S) S, s S) any { return shape(f(s)) }
	agree(r, "Clone", ours.Clone[S], slices.Clone, copied)
	agree(r, "Clip", ours.Clip[S], slices.Clip, copied)
	counted := func(f func(S, int) S, s S) any { return shape(f(s, min(i, 9))) }
	agree(r, "Grow", ours.Grow[S], slices.Grow, counted)
	agree(r, "Repeat", ours.Repeat[S], slices.Repeat, counted)
	paired := func(f func(S) iter.Seq2[int, E], s S) any { return take2(f(s), i) }
	agree(r, "All", ours.All[S], slices.All, paired)
	agree(r, "Backward", ours.Backward[S], slices.Backward, paired)
	picked := func(f func(S, func(E, E) int) E, s S) any { return f(s, order) }
	agree(r, "MinFunc", ours.MinFunc[S], slices.MinFunc, picked)
	agree(r, "MaxFunc", ours.MaxFunc[S], slices.MaxFunc, picked)
	sorted := func(f func(S, func(E, E) int), s S) any { f(s, order); return nil }
	agree(r, "SortFunc", ours.SortFunc[S], slices.SortFunc, sorted)
	agree(r, "SortStableFunc", ours.SortStableFunc[S], slices.SortStableFunc, sorted)
	collected := func(f func(iter.Seq[E], func(E, E) int) []E, s S) any { return shape(f(slices.Values(s), order)) }
	agree(r, "SortedFunc", ours.SortedFunc[E], slices.SortedFunc, collected)
	agree(r, "SortedStableFunc", ours.SortedStableFunc[E], slices.SortedStableFunc, collected)
}

func checkComparable[E comparable](t *rapid.T, element *rapid.Generator[E]) {
	type S = list[E]
	checkAny(t, element)
	r, other, v := newTrial(t, element), newTrial(t, element).fresh(), element.Draw(t, "v")
	agree(r, "Index", ours.Index[S], slices.Index, func(f func(S, E) int, s S) any { return f(s, v) })
	agree(r, "Contains", ours.Contains[S], slices.Contains, func(f func(S, E) bool, s S) any { return f(s, v) })
	agree(r, "Equal", ours.Equal[S], slices.Equal, func(f func(S, S) bool, s S) any { return both(f(s, other), f(s, r.fresh())) })
	agree(r, "Compact", ours.Compact[S], slices.Compact, func(f func(S) S, s S) any { return shape(f(s)) })
	agree(r, "Or", ourcmp.Or[E], cmp.Or, func(f func(...E) E, s S) any { return f(s...) })
}

func checkOrdered[E cmp.Ordered](t *rapid.T, element *rapid.Generator[E]) {
	type S = list[E]
	checkComparable(t, element)
	r, other := newTrial(t, element), newTrial(t, element).fresh()
	v, w := element.Draw(t, "v"), element.Draw(t, "w")
	agree(r, "Sort", ours.Sort[S], slices.Sort, func(f func(S), s S) any { f(s); return nil })
	agree(r, "Sorted", ours.Sorted[E], slices.Sorted, func(f func(iter.Seq[E]) []E, s S) any { return shape(f(slices.Values(s))) })
	agree(r, "IsSorted", ours.IsSorted[S], slices.IsSorted, func(f func(S) bool, s S) any { return f(s) })
	agree(r, "Compare", ours.Compare[S], slices.Compare, func(f func(S, S) int, s S) any { return f(s, other) })
	agree(r, "BinarySearch", ours.BinarySearch[S], slices.BinarySearch, func(f func(S, E) (int, bool), s S) any { return both(f(s, v)) })
	picked := func(f func(S) E, s S) any { return f(s) }
	agree(r, "Min", ours.Min[S], slices.Min, picked)
	agree(r, "Max", ours.Max[S], slices.Max, picked)
	same(t, "cmp", func() any { return both(ourcmp.Compare(v, w), ourcmp.Less(v, w)) },
		func() any { return both(cmp.Compare(v, w), cmp.Less(v, w)) })
}

type (
	celsius float32
	word    string
	record  struct {
		name string
		size int8
	}
)

var (
	floats = rapid.SampledFrom([]float64{0, math.Copysign(0, -1), 1, -2.5, math.NaN(), math.Inf(1)})
	mixed  = rapid.SampledFrom([]any{nil, 1, 22, "a", int8(1), math.NaN(), record{"a", 1}, []int{1}})
)

func TestSlicesAndCmp(t *testing.T) {
	for name, check := range map[string]func(*rapid.T){
		"int":     func(t *rapid.T) { checkOrdered(t, rapid.IntRange(-20, 200)) },
		"byte":    func(t *rapid.T) { checkOrdered(t, rapid.Byte()) },
		"float64": func(t *rapid.T) { checkOrdered(t, floats) },
		"celsius": func(t *rapid.T) { checkOrdered(t, rapid.Map(floats, func(f float64) celsius { return celsius(f) })) },
		"word":    func(t *rapid.T) { checkOrdered(t, rapid.SampledFrom([]word{"", "a", "b", "ab", "ba"})) },
		"record":  func(t *rapid.T) { checkComparable(t, rapid.SampledFrom([]record{{}, {"a", 1}, {"a", 2}, {"bc", 1}})) },
		"any":     func(t *rapid.T) { checkComparable(t, mixed) },
		"empty":   func(t *rapid.T) { checkComparable(t, rapid.Just(struct{}{})) },
	} {
		t.Run(name, rapid.MakeCheck(check))
	}
}

func TestLengthsThatOverflow(t *testing.T) {
	huge := make([]struct{}, math.MaxInt)
	same(t, "Repeat", func() any { return len(ours.Repeat(huge, 2)) }, func() any { return len(slices.Repeat(huge, 2)) })
	same(t, "Concat", func() any { return len(ours.Concat(huge, huge)) }, func() any { return len(slices.Concat(huge, huge)) })
	same(t, "Grow", func() any { return ours.Grow([]int{1}, math.MaxInt) }, func() any { return slices.Grow([]int{1}, math.MaxInt) })
}

type table map[float64]any

// entries shows a map in a fixed order, NaN keys included.
func entries(m table) any {
	var all []string
	for k, v := range m {
		all = append(all, fmt.Sprintf("%v: %#v", k, v))
	}
	slices.Sort(all)
	return both(m == nil, all)
}

func TestMaps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SampledFrom([]any{nil, 1, "a", math.NaN()})
		tables := rapid.OneOf(rapid.Just[map[float64]any](nil), rapid.MapOfN(floats, values, 0, 4))
		a, b := table(tables.Draw(t, "a")), table(tables.Draw(t, "b"))
		agree := func(name string, ours, theirs func(table) any) {
			run := func(f func(table) any) func() any {
				return func() any { m := maps.Clone(a); return both(f(m), entries(m)) }
			}
			same(t, name, run(ours), run(theirs))
		}
		positive := func(k float64, _ any) bool { return k > 0 }
		alike := func(x, y any) bool { return (x == nil) == (y == nil) }
		text := func(v any) string { return fmt.Sprint(v) }
		sorted := func(seq iter.Seq[any]) any {
			return slices.SortedFunc(seq, func(x, y any) int { return cmp.Compare(text(x), text(y)) })
		}

		agree("Clone", func(m table) any { c := ourmaps.Clone(m); clear(m); return entries(c) },
			func(m table) any { c := maps.Clone(m); clear(m); return entries(c) })
		agree("Copy", func(m table) any { ourmaps.Copy(m, b); return nil }, func(m table) any { maps.Copy(m, b); return nil })
		agree("Insert", func(m table) any { ourmaps.Insert(m, ourmaps.All(b)); return nil },
			func(m table) any { maps.Insert(m, maps.All(b)); return nil })
		agree("Collect", func(m table) any { return entries(ourmaps.Collect(maps.All(m))) },
			func(m table) any { return entries(maps.Collect(maps.All(m))) })
		agree("DeleteFunc", func(m table) any { ourmaps.DeleteFunc(m, positive); return nil },
			func(m table) any { maps.DeleteFunc(m, positive); return nil })
		agree("Equal", func(m table) any { return both(ourmaps.Equal(m, a), ourmaps.Equal(m, b)) },
			func(m table) any { return both(maps.Equal(m, a), maps.Equal(m, b)) })
		agree("EqualFunc", func(m table) any { return both(ourmaps.EqualFunc(m, a, alike), ourmaps.EqualFunc(m, b, alike)) },
			func(m table) any { return both(maps.EqualFunc(m, a, alike), maps.EqualFunc(m, b, alike)) })
		agree("Keys and Values", func(m table) any { return both(slices.Sorted(ourmaps.Keys(m)), sorted(ourmaps.Values(m))) },
			func(m table) any { return both(slices.Sorted(maps.Keys(m)), sorted(maps.Values(m))) })

		stopped := []int{len(take(ourmaps.Keys(a), 1)), len(take(ourmaps.Values(a), 1)), len(take2(ourmaps.All(a), 1))}
		if n := min(1, len(a)); !slices.Equal(stopped, []int{n, n, n}) {
			t.Fatalf("after a break: %v values", stopped)
		}
	})
}
