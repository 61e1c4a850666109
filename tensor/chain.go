package tensor

import (
	"slices"

	"github.com/gorepl/gorepl/internal/backend"
	"github.com/gorepl/gorepl/internal/device"
)

func init() {
	backend.Postponing = map[string]any{}
	for _, op := range []*binaryOp{opAdd, opSub, opMul, opDiv, opPow, opMaximum, opMinimum} {
		backend.Postponing[op.name] = func(t *Tensor, other any) *Tensor { return op.applyOrPostpone(t, other, true) }
	}
	for _, op := range []*unaryOp{opNeg, opAbs, opReLU, opSqrt, opExp, opLog, opLog10, opSin, opCos, opTanh, opSigmoid, opGELU, opFloor, opRound} {
		backend.Postponing[op.name] = func(t *Tensor) *Tensor { return op.applyOrPostpone(t, true) }
	}
}

// A chain is element-wise operations that have been checked and given memory for their result, but
// not yet run, so that one pass can do them all. The very next operation adds to it or runs it.
// It pins nothing, so a chain that is abandoned is only garbage.
type chain struct {
	head   *Tensor // nil if the result's own memory has the first values
	links  []device.Link
	others []*Tensor // of each link, if it has one
}

// leastChained is the elements below which separate passes stay in the cache anyway.
const leastChained = 1 << 16

// chain gives the result of link on a and b, if it can be part of a chain. If not, it gives nil, with
// the values of a and b in place. A unary link has a number for b.
func (c *call) chain(link device.Link, a, b array, postpone bool) *Tensor {
	if b.pending() != nil || a.pending() == nil && b.isOffered() {
		a, b, link.Swapped = b, a, true
	}
	ch := a.pending()
	// An offered operand is about to be released, so a chain can't wait for it.
	postpone = postpone && !b.isOffered()
	if ch == nil && !postpone {
		return nil
	}
	if !c.canChain(&a, &b) {
		if ch != nil {
			c.run(ch, a)
		}
		return nil
	}
	dst, ok := c.takeOver(&a, a.dtype, a.shape)
	switch {
	case ok && ch == nil:
		ch = new(chain)
	case !ok && a.isOffered():
		if ch != nil {
			c.run(ch, a)
		}
		return nil
	case !ok:
		ch, dst = &chain{head: a.source}, c.allocLike(a.dtype, a.layout)
	}
	link.Other = new(c.convert(b, a.dtype)).raw()
	ch.links, ch.others = append(ch.links, link), append(ch.others, b.source)
	if !postpone || len(ch.links) == device.MaxLinks {
		c.run(ch, dst)
		ch = nil
	}
	out := c.result(dst)
	out.chain = ch
	return out
}

func (a *array) pending() *chain {
	if a.source == nil {
		return nil
	}
	return a.source.chain
}

func (c *call) canChain(a, b *array) bool {
	if count(a.shape) < leastChained || a.dtype != Float32 && a.dtype != Float64 || !a.isContiguous() || b.dtype == Bool {
		return false
	}
	_, can := c.device.Device.(device.Chainer)
	return can && !c.tracks(a.source, b.source) &&
		(b.isNumber() || b.dtype == a.dtype && slices.Equal(b.shape, a.shape) && b.isContiguous())
}

// run fills dst, which is the memory that the chain was given.
func (c *call) run(ch *chain, dst array) {
	src := dst
	if ch.head != nil {
		src = c.pin(ch.head)
	}
	for _, t := range ch.others {
		if t != nil {
			c.pin(t)
		}
	}
	c.check(c.device.Device.(device.Chainer).Chain(dst.raw(), src.raw(), ch.links))
}
