package cuda

import "github.com/gorepl/gorepl/internal/device"

// slidingArgs is Sliding in kernels/window.cu.
type slidingArgs struct {
	dst, src, chosen        device.Ptr
	height, width, padding  int
	stride                  divisor
	rows, columns           int
	rowStride, columnStride int
	layout                  layout
}

func (g *gpu) slide(name string, dst, src *device.Array, w device.Window, args *slidingArgs) error {
	args.dst, args.src = dst.Data, src.Data
	args.height, args.width, args.padding, args.stride = w.Height, w.Width, w.Padding, newDivisor(w.Stride)
	return g.queue(newLaunch(kernel{"window", dst.DType, name}, ceilDiv(args.layout.packs, blockThreads), args))
}

func (g *gpu) Unfold(dst, src device.Array, w device.Window) error {
	rows, columns := w.Positions(src.Shape[2], src.Shape[3])
	shape, s := []int{src.Shape[0], src.Shape[1], w.Height, w.Width, rows, columns}, src.Strides
	pixel := []int{s[0], s[1], s[2], s[3], s[2] * w.Stride, s[3] * w.Stride}
	y, x := []int{0, 0, 1, 0, w.Stride, 0}, []int{0, 0, 0, 1, 0, w.Stride}
	return g.slide("unfold", &dst, &src, w, &slidingArgs{
		rows: src.Shape[2], columns: src.Shape[3], rowStride: s[2], columnStride: s[3],
		layout: mergedLayout(packLength(dst.DType, dst.DType), shape, contiguous(shape), pixel, y, x),
	})
}

func (g *gpu) MaxPool(dst, chosen, src device.Array, w device.Window) error {
	s := src.Strides
	return g.slide("max_pool", &dst, &src, w, &slidingArgs{
		chosen: chosen.Data, rowStride: s[2], columnStride: s[3],
		layout: mergedLayout(1, dst.Shape, contiguous(dst.Shape), []int{s[0], s[1], s[2] * w.Stride, s[3] * w.Stride}),
	})
}

func (g *gpu) Fold(dst, src device.Array, w device.Window) error {
	return g.slide("fold", &dst, &src, w, sumOverWindows(&dst, &src, w))
}

func (g *gpu) MaxPoolGrad(dst, grad, chosen device.Array, w device.Window) error {
	args := sumOverWindows(&dst, &grad, w)
	args.chosen = chosen.Data
	return g.slide("max_pool_grad", &dst, &grad, w, args)
}

// sumOverWindows plans a thread for each pixel of dst. src has an equal share for each of its images.
func sumOverWindows(dst, src *device.Array, w device.Window) *slidingArgs {
	rows, columns := w.Positions(dst.Shape[2], dst.Shape[3])
	share := src.Size() / (dst.Shape[0] * dst.Shape[1])
	image, y, x := []int{dst.Shape[1] * share, share, 0, 0}, []int{0, 0, 1, 0}, []int{0, 0, 0, 1}
	return &slidingArgs{rows: rows, columns: columns, layout: mergedLayout(1, dst.Shape, contiguous(dst.Shape), image, y, x)}
}
