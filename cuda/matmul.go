package cuda

import "github.com/gorepl/gorepl/internal/device"

// productArgs is Product in kernels/matmul.cu.
type productArgs struct {
	dst            device.Ptr
	a, b           factor
	depth          int
	tiles          layout
	tilesPerMatrix divisor
}

// factor is a, or b transposed.
type factor struct {
	data                         device.Ptr
	rows, rowStride, depthStride int
}

func (g *gpu) MatMul(dst, a, b device.Array) error {
	r := len(dst.Shape) - 2
	args := &productArgs{
		dst:   dst.Data,
		a:     factor{a.Data, a.Shape[r], a.Strides[r], a.Strides[r+1]},
		b:     factor{b.Data, b.Shape[r+1], b.Strides[r+1], b.Strides[r]},
		depth: a.Shape[r+1],
	}
	batch := appendAxes(nil, r, &a, &b)
	m, n := args.a.rows, args.b.rows
	if isThin(m, n) {
		return g.dotProducts(dst.DType, args, batch)
	}

	// Large tiles do twice the arithmetic for each byte, if there are enough to go round.
	const enoughTiles = 64
	k, tile := kernel{"matmul", dst.DType, "tile64"}, 64
	hasLarge := dst.DType.IsFloat() && dst.DType != device.Float64
	if hasLarge && min(m, n) > tile && dst.Size() >= enoughTiles*128*128 {
		k.name, tile = "tile128", 128
	}
	across := axis{size: ceilDiv(n, tile), strides: [maxOperands]int{3: tile}}
	down := axis{size: ceilDiv(m, tile), strides: [maxOperands]int{2: tile}}
	args.tiles = newLayout(append([]axis{across, down}, batch...), 1)
	args.tilesPerMatrix = newDivisor(across.size * down.size)
	return g.queue(newLaunch(k, args.tiles.packs, args))
}

// isThin reports whether an m×n result would leave most of every tile empty.
func isThin(m, n int) bool { return min(m, n) <= 4 || m*n <= 256 }

// dotProducts computes each result as a reduction, which can also share a long one among blocks.
func (g *gpu) dotProducts(dtype device.DType, p *productArgs, batch []axis) error {
	kept := append([]axis{
		{size: p.b.rows, strides: [maxOperands]int{0, p.b.rowStride}},
		{size: p.a.rows, strides: [maxOperands]int{p.a.rowStride, 0}},
	}, batch...)
	stride := 1
	for i := range kept {
		kept[i].strides[resultOperand] = stride
		stride *= kept[i].size
	}
	depth := axis{size: p.depth, strides: [maxOperands]int{p.a.depthStride, p.b.depthStride}}
	args := &reductionArgs{dst: p.dst, src: [2]device.Ptr{p.a.data, p.b.data}}
	return g.reduce(kernel{"dot", dtype, "dot"}, args, kept, []axis{depth})
}
