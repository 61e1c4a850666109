// Package runtime stands in for the generic members of the standard package.
package runtime

import (
	"runtime"

	"github.com/gorepl/gorepl/interp/internal/library/support"
)

// AddCleanup calls cleanup(arg) some time after ptr has become unreachable.
func AddCleanup[T, S any](ptr *T, cleanup func(S), arg S) runtime.Cleanup {
	return support.AddCleanup(ptr, func() { cleanup(arg) }, &arg)
}
