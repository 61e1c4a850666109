package cuda

import (
	"math/bits"
	"slices"

	"github.com/gorepl/gorepl/internal/device"
)

// The structs of this file have twins in kernels/layout.cuh.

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

// layout tells a kernel where each pack of each operand lies. A pack is a few neighbours along the
// innermost axis, which is the first.
type layout struct {
	rank, packs, length int
	axes                [device.MaxRank]struct {
		size    divisor
		strides [device.MaxOperands]int
	}
}

func newLayout(loop *device.Loop, packLength int) layout {
	l := layout{rank: loop.Rank, packs: 1, length: loop.Shape[loop.Rank-1]}
	for i := range loop.Rank {
		from := loop.Rank - 1 - i
		size := loop.Shape[from]
		if i == 0 {
			size = ceilDiv(size, packLength)
		}
		l.packs *= size
		l.axes[i].size = newDivisor(size)
		for k := range loop.Strides {
			l.axes[i].strides[k] = loop.Strides[k][from]
		}
	}
	return l
}

// mergedLayout walks arrays of one shape in the order in which the first lies in memory.
func mergedLayout(packLength int, shape []int, strides ...[]int) layout {
	var loop device.Loop
	loop.Merge(shape, strides...)
	return newLayout(&loop, packLength)
}

// contiguous gives the strides of a contiguous array.
func contiguous(shape []int) []int {
	strides, stride := make([]int, len(shape)), 1
	for i := len(shape) - 1; i >= 0; i-- {
		strides[i] = stride
		stride *= shape[i]
	}
	return strides
}

// with gives a copy of a shape or its strides that has value at axis.
func with(list []int, axis, value int) []int {
	list = slices.Clone(list)
	list[axis] = value
	return list
}

// tiling cuts each matrix of a batch into square tiles.
type tiling struct {
	count             int
	perMatrix, across divisor
	batch             layout
}

func newTiling(batch layout, rows, columns, side int) tiling {
	across := ceilDiv(columns, side)
	perMatrix := across * ceilDiv(rows, side)
	return tiling{batch.packs * perMatrix, newDivisor(perMatrix), newDivisor(across), batch}
}

// packLength is how many elements of the wider type fill 128 bits.
func packLength(a, b device.DType) int { return 16 / max(a.Size(), b.Size()) }
