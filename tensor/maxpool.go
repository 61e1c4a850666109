package tensor

import (
	"slices"

	"github.com/gorepl/gorepl/internal/device"
)

// MaxPool2D gives the largest element in each square window of the given size, which moves by stride.
// t is [batch, channels, height, width], or one image without the first axis. Rows and columns that
// are too few to fill a last window are left out. NaN wins.
func (t *Tensor) MaxPool2D(size, stride int) *Tensor {
	c := begin("MaxPool2D", t)
	defer c.end()
	images := c.images(c.use(t))
	c.checkType(notBool, images.dtype)
	w := c.window(images, device.Window{Height: size, Width: size, Stride: stride})
	rows, columns := w.Positions(images.shape[2], images.shape[3])
	shape := []int{images.shape[0], images.shape[1], rows, columns}
	var dst, chosen array
	if images.dtype.IsFloat() {
		dst = c.alloc(images.dtype, shape)
		if c.tracks(t) {
			chosen = c.alloc(Int32, shape)
		}
		if !dst.isEmpty() {
			c.check(c.device.MaxPool(dst.raw(), chosen.raw(), images.raw(), w))
		}
	} else {
		// The kernel is for floats. Integers have no gradient, so a view of the windows will do.
		s := images.strides
		images.shape = slices.Concat(shape, []int{size, size})
		images.strides = []int{s[0], s[1], s[2] * w.Stride, s[3] * w.Stride, s[2], s[3]}
		dst = c.reduce(opMax, images, []int{4, 5})
	}
	dst.layout = dense(shape[4-t.rank():])
	out := c.result(dst)
	if r := c.record(out, t); r != nil {
		chosen, shape := r.save(chosen), t.shape
		r.gradient = func(b *step, grad array) { b.give(0, b.maxPoolGrad(grad, b.load(chosen), shape, w)) }
	}
	return out
}

func (c *call) maxPoolGrad(grad, chosen array, shape []int, w device.Window) array {
	dst := c.alloc(grad.dtype, shape)
	if !dst.isEmpty() {
		images, grad := c.images(dst), c.images(c.contiguous(grad))
		c.check(c.device.MaxPoolGrad(images.raw(), grad.raw(), chosen.raw(), w))
	}
	return dst
}
