// Package hkdf stands in for the generic members of the standard package.
package hkdf

import (
	"hash"

	"github.com/gorepl/gorepl/interp/internal/library/support"
)

// Extract makes a pseudorandom key for Expand.
func Extract[H hash.Hash](h func() H, secret, salt []byte) ([]byte, error) {
	return support.HKDFExtract(func() hash.Hash { return h() }, secret, salt)
}

// Expand derives a key from a pseudorandom one.
func Expand[H hash.Hash](h func() H, pseudorandomKey []byte, info string, keyLength int) ([]byte, error) {
	return support.HKDFExpand(func() hash.Hash { return h() }, pseudorandomKey, info, keyLength)
}

// Key is Extract, then Expand.
func Key[Hash hash.Hash](h func() Hash, secret, salt []byte, info string, keyLength int) ([]byte, error) {
	return support.HKDFKey(func() hash.Hash { return h() }, secret, salt, info, keyLength)
}
