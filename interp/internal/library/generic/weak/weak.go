// Package weak stands in for the generic members of the standard package.
package weak

import "github.com/gorepl/gorepl/interp/internal/library/support"

// A Pointer doesn't keep its target alive.
type Pointer[T any] struct{ u support.Weak }

// Make gives the weak pointer for ptr.
func Make[T any](ptr *T) Pointer[T] { return Pointer[T]{support.Weaken(ptr)} }

// Value gives the target, or nil once it has been collected.
func (p Pointer[T]) Value() *T { return support.Strengthen(p.u, (*T)(nil)).(*T) }
