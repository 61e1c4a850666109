package tensor

import (
	"math"

	"github.com/gorepl/gorepl/internal/device"
)

// The gradients of element-wise operations. At kinks, ties and special values they are PyTorch's.

func addGradient(r *recorder, _, _, _ array) {
	r.gradient = func(b *step, grad array) {
		b.give(0, grad)
		b.give(1, grad)
	}
}

func subGradient(r *recorder, _, _, _ array) {
	r.gradient = func(b *step, grad array) {
		b.give(0, grad)
		if b.needs(1) {
			b.give(1, b.onto(device.Mul, b.sumTo(grad, b.rule.inputs[1].shape), floatNumber(-1)))
		}
	}
}

func mulGradient(r *recorder, left, right, _ array) {
	x, y := r.saveIf(r.needs(1), left), r.saveIf(r.needs(0), right)
	r.gradient = func(b *step, grad array) {
		if b.needs(1) {
			b.give(1, b.into(b.reuseUnless(b.needs(0), grad), device.Mul, grad, b.load(x)))
		}
		if b.needs(0) {
			b.give(0, b.onto(device.Mul, grad, b.load(y)))
		}
	}
}

func divGradient(r *recorder, left, right, _ array) {
	x, y := r.saveIf(r.needs(1), left), r.save(right)
	r.gradient = func(b *step, grad array) {
		divisor := b.convert(b.load(y), grad.dtype)
		if b.needs(1) {
			slope := b.into(b.allocLike(grad.dtype, grad.layout), device.Div, b.load(x), divisor)
			b.into(slope, device.Div, slope, divisor)
			b.into(slope, device.Mul, slope, grad)
			b.give(1, b.into(slope, device.Mul, slope, floatNumber(-1)))
		}
		if b.needs(0) {
			b.give(0, b.onto(device.Div, grad, divisor))
		}
	}
}

func powGradient(r *recorder, left, right, result array) {
	x, y, out := r.save(left), r.save(right), r.saveIf(r.needs(1), result)
	r.gradient = func(b *step, grad array) {
		zero := floatNumber(0)
		base, exponent := b.convert(b.load(x), grad.dtype), b.convert(b.load(y), grad.dtype)
		if b.needs(1) {
			slope := b.into(b.allocLike(grad.dtype, grad.layout), device.Mul, b.load(out), b.unary(opLog, base))
			flat := b.binary(opMul, b.binary(opEq, base, zero), b.binary(opGe, exponent, zero))
			b.where(slope, flat, zero, slope)
			b.give(1, b.into(slope, device.Mul, slope, grad))
		}
		switch {
		case !b.needs(0):
		case !exponent.isNumber():
			slope := b.powerSlope(grad, base, exponent, b.binary(opSub, exponent, floatNumber(1)))
			b.give(0, b.where(slope, b.binary(opEq, exponent, zero), zero, slope))
		case exponent.number.float == 0:
			b.give(0, b.zerosLike(grad))
		case exponent.number.float == 2:
			b.give(0, b.onto(device.Mul, b.onto(device.Mul, grad, base), exponent))
		default:
			b.give(0, b.powerSlope(grad, base, exponent, floatNumber(exponent.number.float-1)))
		}
	}
}

func (b *step) powerSlope(grad, base, exponent, oneLess array) array {
	slope := b.into(b.allocLike(grad.dtype, grad.layout), device.Pow, base, oneLess)
	b.into(slope, device.Mul, slope, exponent)
	return b.into(slope, device.Mul, slope, grad)
}

// extremeGradient is for Maximum and Minimum, which share the gradient equally at a tie. loses holds
// for each operand the comparison of the two by which it is not chosen.
func extremeGradient(loses ...*binaryOp) func(r *recorder, left, right, _ array) {
	return func(r *recorder, left, right, _ array) {
		savedX, savedY := r.save(left), r.save(right)
		r.gradient = func(b *step, grad array) {
			x, y := b.load(savedX), b.load(savedY)
			shared := b.into(b.allocLike(grad.dtype, grad.layout), device.Mul, grad, floatNumber(0.5))
			b.where(shared, b.binary(opEq, x, y), shared, grad)
			for i, lost := range loses {
				if b.needs(i) {
					b.give(i, b.where(b.reuseUnless(i == 0 && b.needs(1), shared), b.binary(lost, x, y), floatNumber(0), shared))
				}
			}
		}
	}
}

// clampGradient gives the whole gradient to an element that equals a bound. An absent bound is infinite.
func clampGradient(r *recorder, a, lower, upper array) {
	savedX, savedLo, savedHi := r.save(a), r.save(lower), r.save(upper)
	r.gradient = func(b *step, grad array) {
		x, lo, hi := b.convert(b.load(savedX), grad.dtype), b.load(savedLo), b.load(savedHi)
		giveWhere := func(i int, dst, mask array) { b.give(i, b.where(dst, mask, grad, floatNumber(0))) }
		// On Bool, Mul is "and" and Add is "or".
		if b.needs(1) {
			giveWhere(1, b.allocLike(grad.dtype, grad.layout), b.binary(opMul, b.binary(opLt, x, lo), b.binary(opLt, lo, hi)))
		}
		if b.needs(2) {
			giveWhere(2, b.allocLike(grad.dtype, grad.layout), b.binary(opAdd, b.binary(opGt, x, hi), b.binary(opLt, hi, lo)))
		}
		if b.needs(0) {
			giveWhere(0, b.reuse(grad), b.binary(opMul, b.binary(opGe, x, lo), b.binary(opLe, x, hi)))
		}
	}
}

func whereGradient(r *recorder, cond array) {
	mask := r.save(cond)
	r.gradient = func(b *step, grad array) {
		if b.needs(1) {
			b.give(1, b.where(b.reuseUnless(b.needs(0), grad), b.load(mask), floatNumber(0), grad))
		}
		if b.needs(0) {
			b.give(0, b.where(b.reuse(grad), b.load(mask), grad, floatNumber(0)))
		}
	}
}

// reuseUnless is reuse for an array that may be needed again.
func (b *step) reuseUnless(needed bool, a array) array {
	if needed {
		return b.allocLike(a.dtype, a.layout)
	}
	return b.reuse(a)
}

// A unaryGradient says what a unary operation saves, and finds its input's gradient from that.
type unaryGradient struct {
	saves savedValue
	of    func(b *step, grad, value array) array
}

type savedValue int

const (
	savesNothing savedValue = iota
	savesInput
	savesResult
)

func (g unaryGradient) record(r *recorder, input, result array) {
	value := r.save([...]array{savesInput: input, savesResult: result}[g.saves])
	r.gradient = func(b *step, grad array) { b.give(0, g.of(b, grad, b.load(value))) }
}

// byKernel is a gradient that is one kernel on the saved value.
func byKernel(kernel device.BinaryOp, saves savedValue) unaryGradient {
	return unaryGradient{saves, func(b *step, grad, value array) array { return b.onto(kernel, grad, value) }}
}

// overMultiple is a gradient that divides by a multiple of the saved value.
func overMultiple(factor float64, saves savedValue) unaryGradient {
	return unaryGradient{saves, func(b *step, grad, value array) array {
		return b.onto(device.Mul, b.onto(device.Div, grad, value), floatNumber(1/factor))
	}}
}

func negGradient(b *step, grad, _ array) array { return b.onto(device.Mul, grad, floatNumber(-1)) }

func flatGradient(b *step, grad, _ array) array { return b.zerosLike(grad) }

func absGradient(b *step, grad, x array) array {
	sign := b.convert(b.binary(opGt, x, floatNumber(0)), grad.dtype)
	b.where(sign, b.binary(opLt, x, floatNumber(0)), floatNumber(-1), sign)
	return b.into(sign, device.Mul, sign, grad)
}

func sinGradient(b *step, grad, x array) array { return b.onto(device.Mul, b.unary(opCos, x), grad) }

func cosGradient(b *step, grad, x array) array {
	return negGradient(b, b.onto(device.Mul, b.unary(opSin, x), grad), x)
}

// A table's rows can't name gradients that use other rows, so they get them here.
func init() {
	opAdd.gradient, opSub.gradient = addGradient, subGradient
	opMul.gradient, opDiv.gradient, opPow.gradient = mulGradient, divGradient, powGradient
	opMaximum.gradient, opMinimum.gradient = extremeGradient(opLt, opGt), extremeGradient(opGt, opLt)

	opNeg.gradient = unaryGradient{savesNothing, negGradient}
	opAbs.gradient = unaryGradient{savesInput, absGradient}
	opReLU.gradient = byKernel(device.ReLUGrad, savesResult)
	opSqrt.gradient = overMultiple(2, savesResult)
	opExp.gradient = byKernel(device.Mul, savesResult)
	opLog.gradient = byKernel(device.Div, savesInput)
	opLog10.gradient = overMultiple(math.Ln10, savesInput)
	opSin.gradient = unaryGradient{savesInput, sinGradient}
	opCos.gradient = unaryGradient{savesInput, cosGradient}
	opTanh.gradient = byKernel(device.TanhGrad, savesResult)
	opSigmoid.gradient = byKernel(device.SigmoidGrad, savesResult)
	opGELU.gradient = byKernel(device.GELUGrad, savesInput)
	opFloor.gradient = unaryGradient{savesNothing, flatGradient}
	opRound.gradient = unaryGradient{savesNothing, flatGradient}
}
