package tensor

import (
	"slices"

	"github.com/gorepl/gorepl/internal/device"
	"github.com/gorepl/gorepl/internal/update"
)

// What nn and optim need beyond the public API. Package update says what each does.
func init() {
	update.Combine = func(op string, dst any, alpha float64, a any, beta float64, b any) {
		combine(op, dst.(*Tensor), alpha, a.(*Tensor), beta, b.(*Tensor))
	}
	update.Adam = func(op string, param, mean, square, grad any, s device.AdamStep) {
		adam(op, param.(*Tensor), mean.(*Tensor), square.(*Tensor), grad.(*Tensor), s)
	}
	update.Grad = func(op string, t any) any { return t.(*Tensor).live(op).gradient() }
	update.Move = func(op string, t any, dtype DType, d Device) { t.(*Tensor).convertInPlace(op, dtype, d) }
	update.Describe = func(t any) update.Facts { return t.(*Tensor).facts() }
}

func (t *Tensor) facts() update.Facts {
	if t == nil {
		return update.Facts{}
	}
	marked := t.marked.Load()
	return update.Facts{Live: t.buffer() != nil, Parameter: marked, Computed: !marked && t.node() != nil}
}

func combine(op string, t *Tensor, alpha float64, left *Tensor, beta float64, right *Tensor) {
	c := begin(op, t, left, right)
	defer c.end()
	dst, a, b := c.target(t), c.use(left), c.use(right)
	if c.checkAlike(dst, a, b); !dst.isEmpty() {
		c.check(c.device.Combine(dst.raw(), a.raw(), b.raw(), alpha, beta))
	}
}

func adam(op string, param, mean, square, grad *Tensor, s device.AdamStep) {
	c := begin(op, param, grad)
	defer c.end()
	p, m, v, g := c.target(param), c.target(mean), c.target(square), c.use(grad)
	if c.checkAlike(p, m, v, g); p.isEmpty() {
		return
	}
	// Only a parameter that is a strided view takes a copy.
	packed := c.contiguous(p)
	g = c.contiguous(g)
	c.check(c.device.Adam(packed.raw(), m.raw(), v.raw(), g.raw(), s))
	if packed.buffer != p.buffer {
		c.copy(p, packed)
	}
}

// checkAlike guards kernels that trust their arrays to be floats of one type and shape.
func (c *call) checkAlike(first array, others ...array) {
	for _, a := range others {
		if !a.dtype.IsFloat() || a.dtype != first.dtype || !slices.Equal(a.shape, first.shape) {
			c.fail("a parameter, its gradient and its state must be floats of one type and shape")
		}
	}
}
