// Package unique stands in for the generic members of the standard package.
package unique

import "github.com/gorepl/gorepl/interp/internal/library/support"

// A Handle equals another if they were made from equal values.
type Handle[T comparable] struct{ value support.Handle }

// Make gives the handle for value.
func Make[T comparable](value T) Handle[T] { return Handle[T]{support.Intern(value)} }

// Value gives what h was made from.
func (h Handle[T]) Value() T {
	value, _ := support.Interned(h.value).(T) // fails only for a nil interface
	return value
}
