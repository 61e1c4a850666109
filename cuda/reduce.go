package cuda

import "github.com/gorepl/gorepl/internal/device"

// These bound the scratch memory, at 512 KiB. They are the same on every GPU, and so is the order of
// each sum.
const (
	// busyBlocks is enough blocks to keep the largest GPU busy.
	busyBlocks   = 1024
	maxPartials  = busyBlocks * 32
	partialBytes = 16
)

// reductionArgs is Reduction in kernels/reduce.cuh.
type reductionArgs struct {
	op                 uint64
	dst                device.Ptr
	src                [2]device.Ptr
	partials           device.Ptr
	splits, count      int
	laneBits, laneFrom int
	kept, reduced      layout
}

// In a reduction's axes the first two operands are the sources, and this one is the result.
const resultOperand = 2

func (g *gpu) Reduce(op device.ReduceOp, dst, src device.Array) error {
	var kept, reduced []axis
	resultStride := 1
	for i := len(src.Shape) - 1; i >= 0; i-- {
		a := axis{size: src.Shape[i], strides: [maxOperands]int{src.Strides[i]}}
		if dst.Shape[i] == 1 {
			reduced = append(reduced, a)
			continue
		}
		a.strides[resultOperand] = resultStride
		resultStride *= a.size
		kept = append(kept, a)
	}
	k := kernel{"reduce", src.DType, "best"}
	if op == device.Sum || op == device.Mean {
		k.name = "sum"
	}
	args := &reductionArgs{op: uint64(op), dst: dst.Data, src: [2]device.Ptr{src.Data}, count: src.Size() / dst.Size()}
	return g.reduce(k, args, kept, reduced)
}

// reduce completes args, and queues one stage or two.
func (g *gpu) reduce(k kernel, args *reductionArgs, kept, reduced []axis) error {
	if err := g.use(func() error { args.partials = g.partials; return nil }); err != nil {
		return err
	}
	sortAxes(kept, sourceStep)
	sortAxes(reduced, sourceStep)
	args.kept, args.reduced = newLayout(kept, 1), newLayout(reduced, packLength(k.dtype, k.dtype))
	args.chooseLanes()

	// Few blocks with long work split it. Each lane keeps enough to be worth its start.
	const packsPerLane = 8
	results := args.kept.packs
	args.splits = max(1, min(busyBlocks/args.blocks(), maxPartials/results, args.reduced.packs/packsPerLane>>args.laneBits))
	first := newLaunch(k, args.blocks(), args)
	if args.splits == 1 {
		return g.queue(first)
	}
	first.splits = args.splits

	finish := *args
	finish.laneBits, finish.laneFrom = min(ceilLog2(args.splits), blockBits), 0
	k.name += "_finish"
	return g.queue(first, newLaunch(k, finish.blocks(), &finish))
}

func sourceStep(a axis) int { return a.strides[0] + a.strides[1] }

// chooseLanes decides how many threads of a block share each result, and which. Neighbouring
// threads must read neighbouring memory: they share a result when summing along rows, and each have
// their own when summing down columns.
func (args *reductionArgs) chooseLanes() {
	const (
		warpBits     = 5
		lineBits     = 3 // eight packs fill a cache line
		packsPerLane = 4
	)
	results, packs := args.kept.packs, args.reduced.packs
	useful := min(ceilLog2(ceilDiv(packs, packsPerLane)), blockBits)
	keptStep := sourceStep(axis{strides: args.kept.axes[0].strides})
	reducedStep := sourceStep(axis{strides: args.reduced.axes[0].strides})
	if results == 1 || reducedStep <= keptStep {
		args.laneBits, args.laneFrom = max(useful, min(ceilLog2(packs), lineBits)), 0
		return
	}
	needed := ceilLog2(ceilDiv(busyBlocks*blockThreads, results))
	args.laneBits = min(useful, needed, blockBits-min(ceilLog2(results), warpBits))
	args.laneFrom = blockBits - args.laneBits
}

func (args *reductionArgs) blocks() int { return ceilDiv(args.kept.packs, blockThreads>>args.laneBits) }
