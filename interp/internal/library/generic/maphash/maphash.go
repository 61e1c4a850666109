// Package maphash stands in for the generic members of the standard package.
package maphash

import (
	"hash/maphash"

	"github.com/gorepl/gorepl/interp/internal/library/support"
)

// Comparable hashes v, so that equal values have equal hashes.
func Comparable[T comparable](seed maphash.Seed, v T) uint64 { return support.Hash(seed, v) }

// WriteComparable adds x to h.
func WriteComparable[T comparable](h *maphash.Hash, x T) { support.WriteHash(h, x) }
