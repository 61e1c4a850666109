package support

import (
	"crypto/hkdf"
	"crypto/pbkdf2"
	"database/sql"
	"hash"
	"hash/maphash"
	"unique"
	_ "unsafe" // for go:linkname
)

// Handle is a unique.Handle for a value of any type.
type Handle struct{ handle unique.Handle[any] }

// Intern is unique.Make.
func Intern(value any) Handle { return Handle{unique.Make(value)} }

// Interned returns the value that h was made from.
func Interned(h Handle) any { return h.handle.Value() }

// Hash is maphash.Comparable.
func Hash(seed maphash.Seed, value any) uint64 { return maphash.Comparable(seed, value) }

// WriteHash is maphash.WriteComparable.
func WriteHash(h *maphash.Hash, value any) { maphash.WriteComparable(h, value) }

// ScanColumn stores a driver's value through the pointer dest, by the rules of sql.Rows.Scan.
func ScanColumn(dest, value any) error { return convertAssign(dest, value) }

// database/sql has no other way to its rules without a database, and promises to keep this one.
//
//go:linkname convertAssign database/sql.convertAssign
func convertAssign(dest, src any) error

// ColumnValue is the Value method of sql.Null.
func ColumnValue(value any, valid bool) (any, error) {
	return sql.Null[any]{V: value, Valid: valid}.Value()
}

// HKDFExtract is hkdf.Extract.
func HKDFExtract(h func() hash.Hash, secret, salt []byte) ([]byte, error) {
	return hkdf.Extract(h, secret, salt)
}

// HKDFExpand is hkdf.Expand.
func HKDFExpand(h func() hash.Hash, key []byte, info string, length int) ([]byte, error) {
	return hkdf.Expand(h, key, info, length)
}

// HKDFKey is hkdf.Key.
func HKDFKey(h func() hash.Hash, secret, salt []byte, info string, length int) ([]byte, error) {
	return hkdf.Key(h, secret, salt, info, length)
}

// PBKDF2Key is pbkdf2.Key.
func PBKDF2Key(h func() hash.Hash, password string, salt []byte, rounds, length int) ([]byte, error) {
	return pbkdf2.Key(h, password, salt, rounds, length)
}
