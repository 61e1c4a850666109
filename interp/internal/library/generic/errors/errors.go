// Package errors stands in for the generic members of the standard package.
package errors

import "errors"

// AsType finds the first error of type E in the tree of err.
func AsType[E error](err error) (E, bool) {
	var found, zero E
	if errors.As(err, &found) {
		return found, true
	}
	return zero, false
}
