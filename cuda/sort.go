package cuda

import "github.com/gorepl/gorepl/internal/device"

// sortTileBits gives TILE in kernels/sort.cu.
const sortTileBits = 10

// sortingArgs is Sorting in kernels/sort.cu.
type sortingArgs struct {
	to, from     sortBuffers
	descending   uint64
	runBits      int
	stride       int
	length, runs divisor
	rows         layout
}

type sortBuffers struct {
	values, indices device.Ptr
}

func (g *gpu) Sort(values, indices, src device.Array, descending bool, scratch device.Ptr) error {
	return g.queue(planSort(sortBuffers{values.Data, indices.Data}, src, descending, scratch)...)
}

func planSort(dst sortBuffers, src device.Array, descending bool, scratch device.Ptr) []launch {
	if len(src.Shape) == 0 {
		src.Shape, src.Strides = []int{1}, []int{1}
	}
	last, size := len(src.Shape)-1, src.Size()
	length := src.Shape[last]
	runBits := min(ceilLog2(length), sortTileBits)
	runs := ceilDiv(length, 1<<runBits)

	// Merges go back and forth between the result and the scratch, and the last must end in the result.
	merges := ceilLog2(runs)
	buffers := [2]sortBuffers{dst, {scratch + device.Ptr(8*size), scratch}}
	args := &sortingArgs{
		to: buffers[merges%2], from: sortBuffers{values: src.Data},
		runBits: runBits, stride: src.Strides[last], length: newDivisor(length), runs: newDivisor(runs),
		rows: mergedLayout(1, src.Shape[:last], contiguous(src.Shape), src.Strides),
	}
	if descending {
		args.descending = 1
	}
	tiles := ceilDiv(args.rows.packs*runs<<runBits, 1<<sortTileBits)
	launches := []launch{newLaunch(kernel{"sort", src.DType, "sort_tiles"}, tiles, args)}
	for i := range merges {
		pass := *args
		pass.from, pass.to, pass.runBits = buffers[(merges-i)%2], buffers[(merges-i-1)%2], runBits+i
		launches = append(launches, newLaunch(kernel{"sort", src.DType, "merge"}, ceilDiv(size, blockThreads), &pass))
	}
	return launches
}
