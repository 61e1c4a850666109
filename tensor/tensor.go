// Package tensor has strided arrays whose data lives outside Go's heap, on the CPU or a CUDA GPU.
//
// Broadcasting, type promotion, negative axes, empty tensors and NaN follow PyTorch. Misuse panics
// with an [*Error], and a failed allocation with an [*OutOfMemoryError]; [Try] turns either into a
// value. Separate goroutines may work at the same time.
//
// A tensor's memory goes back to its pool some time after the tensor becomes unreachable, or at once
// with [Tensor.Free]. A program sees a GPU only if it imports package cuda.
package tensor

import (
	"slices"
	"sync/atomic"

	"github.com/gorepl/gorepl/internal/backend"
	"github.com/gorepl/gorepl/internal/device"
)

// Tensor is a strided view of a buffer on one device. Its shape never changes, and only nn.To changes
// its type or device.
type Tensor struct {
	layout
	dtype   DType
	offered bool        // whether the operation that it is given to may write over it
	owner   atomic.Bool // whether Free ends the claim, or only this view of it
	kept    atomic.Bool // whether it outlives every Scope
	marked  atomic.Bool // whether it has had a leaf, so that a freed parameter is still known as one
	chain   *chain      // what has yet to compute its values, if anything
	device  *backend.Device
	claim   atomic.Pointer[claim]

	history atomic.Pointer[history] // nil until it has a gradient or a view
	leaf    atomic.Pointer[leaf]    // nil unless RequireGrad marked this very tensor
}

// DType is the type of a tensor's elements. It prints as "float32".
type DType = device.DType

// The element types. Float32 is the default.
const (
	Float32  DType = device.Float32
	Float64  DType = device.Float64
	Float16  DType = device.Float16
	BFloat16 DType = device.BFloat16
	Int32    DType = device.Int32
	Int64    DType = device.Int64
	Uint8    DType = device.Uint8
	Bool     DType = device.Bool
)

// Shape gives the size of each axis, in a new slice.
func (t *Tensor) Shape() []int { return slices.Clone(t.live("Shape").shape) }

// Size gives the number of elements.
func (t *Tensor) Size() int { return count(t.live("Size").shape) }

// DType gives the type of the elements.
func (t *Tensor) DType() DType { return t.live("DType").dtype }

// Device gives the device that holds the elements.
func (t *Tensor) Device() Device { return t.live("Device").device.ID }

// live gives t, once it has checked that t may be used.
func (t *Tensor) live(op string) *Tensor {
	c := begin(op, t)
	c.claimOf(t)
	return t
}
