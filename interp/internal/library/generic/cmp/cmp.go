// Package cmp stands in for the standard package.
package cmp

// Ordered is any type that has the < operator.
type Ordered interface {
	~string | ~float32 | ~float64 |
		~int | ~int8 | ~int16 | ~int32 | ~int64 |
		~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Compare gives -1, 0 or 1. NaNs equal each other and come before all numbers.
func Compare[T Ordered](x, y T) int {
	switch {
	case x < y:
		return -1
	case x > y:
		return 1
	case x == y:
		return 0
	case x == x: // only y is NaN
		return 1
	case y == y: // only x is NaN
		return -1
	}
	return 0
}

// Less reports whether Compare puts x before y.
func Less[T Ordered](x, y T) bool {
	return x < y || x != x && y == y // tests for NaN
}

// Or picks the first value that is not zero.
func Or[T comparable](vals ...T) T {
	var none T
	for i := range vals {
		if vals[i] != none {
			return vals[i]
		}
	}
	return none
}
