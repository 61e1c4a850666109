// Package atomic stands in for the generic members of the standard package.
package atomic

import "github.com/gorepl/gorepl/interp/internal/library/support"

// A Pointer is a *T that goroutines may share.
type Pointer[T any] struct{ v *T }

// Load reads x.
func (x *Pointer[T]) Load() *T { return support.LoadPointer(&x.v).(*T) }

// Store writes x.
func (x *Pointer[T]) Store(val *T) { support.SwapPointer(&x.v, val) }

// Swap writes x and gives what it held.
func (x *Pointer[T]) Swap(val *T) (old *T) { return support.SwapPointer(&x.v, val).(*T) }

// CompareAndSwap writes x if it holds old.
func (x *Pointer[T]) CompareAndSwap(old, val *T) (swapped bool) {
	return support.CompareAndSwapPointer(&x.v, old, val)
}
