package cuda

import "github.com/gorepl/gorepl/internal/device"

// combinationArgs is Combination in kernels/update.cu.
type combinationArgs struct {
	arrays      elementwiseArgs
	alpha, beta float64
}

func (g *gpu) Combine(dst, a, b device.Array, alpha, beta float64) error {
	args := &combinationArgs{alpha: alpha, beta: beta}
	args.arrays.setArrays(&dst, &a, &b)
	return g.queue(newLaunch(kernel{"update", dst.DType, "combine"}, ceilDiv(args.arrays.layout.packs, blockThreads), args))
}

// adamArgs is Adam in kernels/update.cu.
type adamArgs struct {
	param, mean, square, grad                          device.Ptr
	count                                              int
	beta1, beta2, eps, decay, shrink, step, correction float64
}

func (g *gpu) Adam(param, mean, square, grad device.Array, s device.AdamStep) error {
	args := &adamArgs{
		param.Data, mean.Data, square.Data, grad.Data, param.Size(),
		s.Beta1, s.Beta2, s.Eps, s.Decay, s.Shrink, s.Step, s.Correction,
	}
	blocks := ceilDiv(args.count, blockThreads*packLength(param.DType, param.DType))
	return g.queue(newLaunch(kernel{"update", param.DType, "adam"}, blocks, args))
}
