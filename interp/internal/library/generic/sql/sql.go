// Package sql stands in for the generic members of the standard package.
package sql

import (
	"database/sql/driver"

	"github.com/gorepl/gorepl/interp/internal/library/support"
)

// Null is a T that may be NULL.
type Null[T any] struct {
	V     T
	Valid bool
}

// Scan implements sql.Scanner.
func (n *Null[T]) Scan(value any) error {
	if n.Valid = value != nil; n.Valid {
		return support.ScanColumn(&n.V, value)
	}
	*n = Null[T]{}
	return nil
}

// Value implements driver.Valuer.
func (n Null[T]) Value() (driver.Value, error) { return support.ColumnValue(n.V, n.Valid) }
