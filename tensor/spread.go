package tensor

import "slices"

// Var gives the unbiased variance of floats along the given axes, or all of them, and drops those
// axes. It divides by one less than the number of elements, so for fewer than two it is NaN.
func (t *Tensor) Var(axes ...int) *Tensor { return spread{centered: true}.apply("Var", t, axes) }

// Std gives the square root of [Tensor.Var].
func (t *Tensor) Std(axes ...int) *Tensor {
	return spread{centered: true, root: true}.apply("Std", t, axes)
}

// Norm gives the square root of the sum of squares of floats along the given axes, or all of them,
// and drops those axes.
func (t *Tensor) Norm(axes ...int) *Tensor { return spread{root: true}.apply("Norm", t, axes) }

// A spread is a reduction that is made from a sum of squares.
type spread struct {
	centered bool // whether it squares the distances from the mean, and averages them
	root     bool

	kept []int // the input's shape, with 1 for each axis that is reduced
	n    int   // the elements that go into each result
}

func (s spread) apply(op string, t *Tensor, axes []int) *Tensor {
	c := begin(op, t)
	defer c.end()
	a := c.use(t).withAnAxis()
	c.checkType(floatsOnly, a.dtype)
	reduced := c.axisSet(axes, a.rank())
	s.kept, s.n = slices.Clone(a.shape), 1
	var shape []int
	for axis, size := range a.shape {
		if len(axes) == 0 || reduced&(1<<axis) != 0 {
			s.kept[axis], s.n = 1, s.n*size
		} else {
			shape = append(shape, size)
		}
	}
	dst := s.sum(&c, a, s.center(&c, a), true)
	if s.centered {
		c.binaryInPlace(opDiv, dst, floatNumber(s.divisor()))
	}
	if s.root && !dst.isEmpty() {
		c.check(c.device.Unary(opSqrt.kernel, dst.raw(), dst.raw()))
	}
	dst = c.reshape(c.convert(dst, a.dtype), shape)
	out := c.result(dst)
	if r := c.record(out, t); r != nil {
		input, root := r.save(a), r.save(array{})
		if s.root {
			root = r.save(dst)
		}
		r.gradient = func(b *step, grad array) {
			b.give(0, b.reshape(s.gradient(&b.call, grad, b.load(input), b.load(root)), b.rule.inputs[0].shape))
		}
	}
	return out
}

func (s spread) divisor() float64 {
	if !s.centered {
		return 1
	}
	return float64(max(s.n-1, 0))
}

// center gives what distances are measured from: the mean, or the number zero.
func (s spread) center(c *call, a array) array {
	if !s.centered || a.isEmpty() {
		return integerNumber(0)
	}
	mean := c.alloc(a.dtype, s.kept)
	c.check(c.device.Reduce(opMean.kernel, mean.raw(), a.raw()))
	mean = c.convert(mean, wideType(a.dtype))
	// Correcting the mean for its rounding gives equal elements a variance of exactly zero.
	c.briefly(func(c *call) {
		excess := s.sum(c, a, mean, false)
		c.binaryInPlace(opDiv, excess, floatNumber(float64(s.n)))
		c.zeroUnless(c.binary(opEq, excess, excess), excess) // an infinite mean has NaN for its excess
		c.binaryInPlace(opAdd, mean, excess)
	})
	return mean
}

// sum adds up the distances of a from center, or their squares, a chunk at a time.
func (s spread) sum(c *call, a, center array, squared bool) array {
	dtype := wideType(a.dtype)
	total := c.zeroed(dtype, s.kept)
	if a.isEmpty() {
		return total
	}
	// The chunks' sums are added one by one, so there must be too few for rounding to build up.
	const maxChunks = 256
	axis := slices.Index(a.shape, slices.Max(a.shape))
	n := a.shape[axis]
	step := max(c.perChunk(n, count(a.shape)/n*dtype.Size()), n/maxChunks)
	for lo := 0; lo < n; lo += step {
		c.briefly(func(c *call) {
			chunk, total, center := a.part(axis, lo, lo+step), total, center
			if s.kept[axis] > 1 {
				total = total.part(axis, lo, lo+step)
				if !center.isNumber() {
					center = center.part(axis, lo, lo+step)
				}
			}
			terms, sums := c.alloc(dtype, chunk.shape), c.alloc(dtype, total.shape)
			if chunk.dtype != dtype {
				c.copy(terms, chunk)
				chunk = terms
			}
			if !center.isNumber() {
				c.runBinary(opSub, terms, chunk, center)
				chunk = terms
			}
			if squared {
				c.runBinary(opMul, terms, chunk, chunk)
			}
			c.check(c.device.Reduce(opSum.kernel, sums.raw(), terms.raw()))
			c.runBinary(opAdd, total, total, sums)
		})
	}
	return total
}

// gradient gives that of the input a, from that of the result out. Only a root needs out.
func (s spread) gradient(c *call, grad, a, out array) array {
	dtype := wideType(a.dtype)
	scale := c.clone(c.reshape(grad, s.kept), dtype)
	if s.root {
		// As in PyTorch, the gradient is zero where the root is.
		out = c.reshape(out, s.kept)
		c.binaryInPlace(opDiv, scale, out)
		c.zeroUnless(c.binary(opNe, out, integerNumber(0)), scale)
		c.binaryInPlace(opDiv, scale, floatNumber(s.divisor()))
	} else {
		c.binaryInPlace(opDiv, scale, floatNumber(s.divisor()/2))
	}
	dst := c.binary(opSub, a, s.center(c, a))
	c.binaryInPlace(opMul, dst, scale)
	return dst
}
