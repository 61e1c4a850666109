// Package maps stands in for the standard package.
package maps

import (
	"iter"

	"github.com/gorepl/gorepl/interp/internal/library/support"
)

// All yields the entries of m.
func All[Map ~map[K]V, K comparable, V any](m Map) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for key, value := range m {
			if more := yield(key, value); !more {
				break
			}
		}
	}
}

// Keys yields the keys of m.
func Keys[Map ~map[K]V, K comparable, V any](m Map) iter.Seq[K] {
	return func(yield func(K) bool) {
		for key := range m {
			if more := yield(key); !more {
				break
			}
		}
	}
}

// Values yields the values of m.
func Values[Map ~map[K]V, K comparable, V any](m Map) iter.Seq[V] {
	return func(yield func(V) bool) {
		for _, value := range m {
			if more := yield(value); !more {
				break
			}
		}
	}
}

// Insert stores what seq yields in m.
func Insert[Map ~map[K]V, K comparable, V any](m Map, seq iter.Seq2[K, V]) {
	for key, value := range seq {
		m[key] = value
	}
}

// Collect gathers what seq yields in a new map.
func Collect[K comparable, V any](seq iter.Seq2[K, V]) map[K]V {
	entries := map[K]V{}
	Insert(entries, seq)
	return entries
}

// Clone copies m. It gives nil for nil.
func Clone[M ~map[K]V, K comparable, V any](m M) M {
	if m == nil {
		return nil
	}
	clone := make(M, len(m))
	support.CopyMap(clone, m)
	return clone
}

// Copy stores the entries of src in dst.
func Copy[M1 ~map[K]V, M2 ~map[K]V, K comparable, V any](dst M1, src M2) { support.CopyMap(dst, src) }

// DeleteFunc removes the entries for which del holds.
func DeleteFunc[M ~map[K]V, K comparable, V any](m M, del func(K, V) bool) {
	for key, value := range m {
		if del(key, value) {
			delete(m, key)
		}
	}
}

// Equal reports whether two maps have the same entries.
func Equal[M1, M2 ~map[K]V, K, V comparable](m1 M1, m2 M2) bool { return support.EqualMaps(m1, m2) }

// EqualFunc is Equal with eq in place of == for the values.
func EqualFunc[M1 ~map[K]V1, M2 ~map[K]V2, K comparable, V1, V2 any](m1 M1, m2 M2, eq func(V1, V2) bool) bool {
	if len(m1) != len(m2) {
		return false
	}
	for key, value := range m1 {
		other, found := m2[key]
		if !found || !eq(value, other) {
			return false
		}
	}
	return true
}
