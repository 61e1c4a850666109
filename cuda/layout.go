package cuda

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/gorepl/gorepl/internal/device"
)

// The structs of this file have twins in kernels/layout.cuh.

const maxOperands = 4

// divisor lets a kernel divide any n below 2⁶³ as (high(n×magic) + n) >> shift, after Granlund and
// Montgomery.
type divisor struct {
	value, magic, shift uint64
}

func newDivisor(n int) divisor {
	value, shift := uint64(n), uint64(ceilLog2(n))
	magic, _ := bits.Div64(1<<shift-value, 0, value)
	return divisor{value: value, magic: magic + 1, shift: shift}
}

// axis is one dimension of several arrays of the same shape.
type axis struct {
	size    int
	strides [maxOperands]int
}

// layout tells a kernel where each pack of each operand lies. A pack is a few neighbours along the
// innermost axis, which is the first.
type layout struct {
	rank, packs, length int
	axes                [device.MaxRank]struct {
		size    divisor
		strides [maxOperands]int
	}
}

// newLayout takes axes innermost first, and overwrites them.
func newLayout(axes []axis, packLength int) layout {
	axes = merge(axes)
	l := layout{rank: len(axes), packs: 1, length: axes[0].size}
	axes[0].size = ceilDiv(axes[0].size, packLength)
	for i, a := range axes {
		l.axes[i].size, l.axes[i].strides = newDivisor(a.size), a.strides
		l.packs *= a.size
	}
	return l
}

// merge drops axes of size 1, and joins those that continue each other in every operand, so that
// contiguous arrays of any shape have one axis. It leaves at least one.
func merge(axes []axis) []axis {
	merged := axes[:0]
	for _, a := range axes {
		switch last := len(merged) - 1; {
		case a.size == 1:
		case last >= 0 && continues(merged[last], a):
			merged[last].size *= a.size
		default:
			merged = append(merged, a)
		}
	}
	if len(merged) == 0 {
		return append(merged, axis{size: 1})
	}
	return merged
}

func continues(inner, outer axis) bool {
	for k, stride := range inner.strides {
		if outer.strides[k] != stride*inner.size {
			return false
		}
	}
	return true
}

// appendAxes adds the first rank axes of the arrays, last first. The first array gives the shape.
func appendAxes(axes []axis, rank int, arrays ...*device.Array) []axis {
	for i := rank - 1; i >= 0; i-- {
		a := axis{size: arrays[0].Shape[i]}
		for k, array := range arrays {
			if !array.IsConstant() {
				a.strides[k] = array.Strides[i]
			}
		}
		axes = append(axes, a)
	}
	return axes
}

// sortAxes puts the shortest steps first, so that neighbouring threads touch neighbouring memory.
func sortAxes(axes []axis, step func(axis) int) {
	slices.SortStableFunc(axes, func(a, b axis) int { return cmp.Compare(step(a), step(b)) })
}

// packLength is how many elements of the wider type fill 128 bits.
func packLength(a, b device.DType) int { return 16 / max(a.Size(), b.Size()) }
