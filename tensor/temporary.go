package tensor

import (
	"slices"

	"github.com/gorepl/gorepl/internal/backend"
)

// What the interpreter does with a result that it knows nothing else can reach. Package backend says
// what each hook does.
func init() {
	backend.OfferTensor = func(t any) { t.(*Tensor).offered = true }
	backend.ReleaseTensor = func(t any) { t.(*Tensor).releaseUnlessSaved() }
}

func (t *Tensor) releaseUnlessSaved() {
	if buffer := t.buffer(); buffer == nil || !buffer.IsWatched() {
		t.end(nowhere)
	}
}

func (a *array) isOffered() bool { return a.source != nil && a.source.offered }

// takeOver makes a's memory that of a result with this type and shape, if a is an offered operand
// that nothing else has a share in. The caller must have pinned all its operands, and must not save a.
func (c *call) takeOver(a *array, dtype DType, shape []int) (dst array, ok bool) {
	const claimAndPin = 2
	if !a.isOffered() || a.dtype != dtype || !slices.Equal(a.shape, shape) ||
		a.buffer.References() != claimAndPin || a.buffer.IsWatched() || !a.fillsBuffer() {
		return dst, false
	}
	a.source.claim.Load().end(nowhere)
	a.buffer.SetSite(c.here())
	dst = *a
	dst.source = nil
	return dst, true
}

// allocOver is alloc for an element-wise result, which may be written over one of the operands.
func (c *call) allocOver(dtype DType, shape []int, operands ...*array) array {
	for _, a := range operands {
		if dst, ok := c.takeOver(a, dtype, shape); ok {
			return dst
		}
	}
	return c.alloc(dtype, shape)
}
