package backend

import (
	"github.com/gorepl/gorepl/internal/pool"
	"github.com/gorepl/gorepl/internal/units"
)

// These let tensor and memview work together without public names. Each is set once, by an init.
var (
	// Explain, if memview has set it, gives the lines that follow the first in an out-of-memory
	// error. It is called with no lock held, and must not allocate from a pool.
	Explain func(d *Device, shortage *pool.Shortage) string

	// Opening, if set, is called whenever a device is opened. It must not call this package.
	Opening func()

	// FreeTensor frees a *tensor.Tensor, and gives the bytes put back in the pool.
	FreeTensor func(t any) units.Bytes

	// OfferTensor lets the next operation on a *tensor.Tensor write its result over it. It must be an
	// owner that only the caller has, and that will have no other use.
	OfferTensor func(t any)

	// ReleaseTensor frees such a tensor, unless a graph has saved it.
	ReleaseTensor func(t any)

	// Postponing has, by name, variants of element-wise methods of *tensor.Tensor that may leave their
	// work to the next operation. That must be one of those methods or variants, must be offered the
	// result, and must come before any other tensor is changed or freed.
	Postponing map[string]any
)
