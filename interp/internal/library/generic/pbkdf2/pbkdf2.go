// Package pbkdf2 stands in for the generic members of the standard package.
package pbkdf2

import (
	"hash"

	"github.com/gorepl/gorepl/interp/internal/library/support"
)

// Key derives a key from a password.
func Key[Hash hash.Hash](h func() Hash, password string, salt []byte, iter, keyLength int) ([]byte, error) {
	return support.PBKDF2Key(func() hash.Hash { return h() }, password, salt, iter, keyLength)
}
