package cuda

import (
	"slices"

	"github.com/gorepl/gorepl/internal/device"
)

// transposeSide is SIDE in kernels/transpose.cu.
const transposeSide = 32

// transpositionArgs is Transposition in kernels/transpose.cu.
type transpositionArgs struct {
	dst, src                      device.Ptr
	rows, columns                 int
	dstRowStride, srcColumnStride int
	tiles                         tiling
}

// planTranspose gives nil unless the copy swaps two axes that are long enough to half fill a tile.
func planTranspose(dst, src *device.Array) *transpositionArgs {
	if src.IsConstant() || src.DType != dst.DType {
		return nil
	}
	across, down := unitAxis(dst), unitAxis(src)
	if across < 0 || down < 0 || across == down {
		return nil
	}
	batch := slices.Clone(dst.Shape)
	batch[across], batch[down] = 1, 1
	rows, columns := dst.Shape[down], dst.Shape[across]
	return &transpositionArgs{
		dst: dst.Data, src: src.Data, rows: rows, columns: columns,
		dstRowStride: dst.Strides[down], srcColumnStride: src.Strides[across],
		tiles: newTiling(mergedLayout(1, batch, dst.Strides, src.Strides), rows, columns, transposeSide),
	}
}

// unitAxis finds a long axis with stride 1, or gives -1.
func unitAxis(a *device.Array) int {
	for i, stride := range a.Strides {
		if stride == 1 && a.Shape[i] >= transposeSide/2 {
			return i
		}
	}
	return -1
}
