// Package support does the heavy lifting for the interpreted sources in package generic.
//
// It is compiled and has no generic API: it takes any, and those sources see to it that the types
// fit. Wherever a result depends on the algorithm, it calls the standard library's own.
package support

import (
	"cmp"
	"reflect"
	"slices"
	"unsafe"
)

// orderedOps are the operations on slices whose elements are of one ordered kind.
type orderedOps interface {
	sort(s reflect.Value)
	isSorted(s reflect.Value) bool
	min(s reflect.Value) any
	max(s reflect.Value) any
	search(s, target reflect.Value) (int, bool)
	index(s, target reflect.Value) int
	compare(a, b reflect.Value) int
	equal(a, b reflect.Value) bool
	compact(s reflect.Value) int
}

var byKind = map[reflect.Kind]orderedOps{
	reflect.Int: ordered[int]{}, reflect.Uint: ordered[uint]{},
	reflect.Int8: ordered[int8]{}, reflect.Uint8: ordered[uint8]{},
	reflect.Int16: ordered[int16]{}, reflect.Uint16: ordered[uint16]{},
	reflect.Int32: ordered[int32]{}, reflect.Uint32: ordered[uint32]{},
	reflect.Int64: ordered[int64]{}, reflect.Uint64: ordered[uint64]{},
	reflect.Float32: ordered[float32]{}, reflect.Float64: ordered[float64]{},
	reflect.Uintptr: ordered[uintptr]{}, reflect.String: ordered[string]{},
}

// opsFor returns the operations for a slice, which are nil if its elements aren't ordered.
func opsFor(slice any) (orderedOps, reflect.Value) {
	s := reflect.ValueOf(slice)
	return byKind[s.Type().Elem().Kind()], s
}

type ordered[E cmp.Ordered] struct{}

// view sees a slice of some named type as a slice of the underlying one.
func (ordered[E]) view(s reflect.Value) []E { return unsafe.Slice((*E)(s.UnsafePointer()), s.Len()) }

func (ordered[E]) scalar(v reflect.Value) E { return v.Convert(reflect.TypeFor[E]()).Interface().(E) }

func (ordered[E]) element(s reflect.Value, e E) any {
	return reflect.ValueOf(e).Convert(s.Type().Elem()).Interface()
}

func (o ordered[E]) sort(s reflect.Value)           { slices.Sort(o.view(s)) }
func (o ordered[E]) isSorted(s reflect.Value) bool  { return slices.IsSorted(o.view(s)) }
func (o ordered[E]) min(s reflect.Value) any        { return o.element(s, slices.Min(o.view(s))) }
func (o ordered[E]) max(s reflect.Value) any        { return o.element(s, slices.Max(o.view(s))) }
func (o ordered[E]) index(s, v reflect.Value) int   { return slices.Index(o.view(s), o.scalar(v)) }
func (o ordered[E]) compare(a, b reflect.Value) int { return slices.Compare(o.view(a), o.view(b)) }
func (o ordered[E]) equal(a, b reflect.Value) bool  { return slices.Equal(o.view(a), o.view(b)) }
func (o ordered[E]) compact(s reflect.Value) int    { return len(slices.Compact(o.view(s))) }

func (o ordered[E]) search(s, target reflect.Value) (int, bool) {
	return slices.BinarySearch(o.view(s), o.scalar(target))
}

// Sort is slices.Sort.
func Sort(slice any) {
	ops, s := opsFor(slice)
	ops.sort(s)
}

// IsSorted is slices.IsSorted.
func IsSorted(slice any) bool {
	ops, s := opsFor(slice)
	return ops.isSorted(s)
}

// Min is slices.Min.
func Min(slice any) any {
	ops, s := opsFor(slice)
	return ops.min(s)
}

// Max is slices.Max.
func Max(slice any) any {
	ops, s := opsFor(slice)
	return ops.max(s)
}

// BinarySearch is slices.BinarySearch.
func BinarySearch(slice, target any) (int, bool) {
	ops, s := opsFor(slice)
	return ops.search(s, reflect.ValueOf(target))
}

// Compare is slices.Compare.
func Compare(a, b any) int {
	ops, s := opsFor(a)
	return ops.compare(s, reflect.ValueOf(b))
}
