package tensor

import "github.com/gorepl/gorepl/internal/device"

// A unaryOp declares an element-wise operation on one tensor.
type unaryOp struct {
	name   string
	kernel device.UnaryOp
	types  typeRule

	gradient unaryGradient
}

var (
	opNeg     = &unaryOp{name: "Neg", kernel: device.Neg, types: notBool}
	opAbs     = &unaryOp{name: "Abs", kernel: device.Abs, types: notBool}
	opReLU    = &unaryOp{name: "ReLU", kernel: device.ReLU, types: notBool}
	opSqrt    = &unaryOp{name: "Sqrt", kernel: device.Sqrt, types: toFloat}
	opExp     = &unaryOp{name: "Exp", kernel: device.Exp, types: toFloat}
	opLog     = &unaryOp{name: "Log", kernel: device.Log, types: toFloat}
	opLog10   = &unaryOp{name: "Log10", kernel: device.Log10, types: toFloat}
	opSin     = &unaryOp{name: "Sin", kernel: device.Sin, types: toFloat}
	opCos     = &unaryOp{name: "Cos", kernel: device.Cos, types: toFloat}
	opTanh    = &unaryOp{name: "Tanh", kernel: device.Tanh, types: toFloat}
	opSigmoid = &unaryOp{name: "Sigmoid", kernel: device.Sigmoid, types: toFloat}
	opGELU    = &unaryOp{name: "GELU", kernel: device.GELU, types: floatsOnly}
	opFloor   = &unaryOp{name: "Floor", kernel: device.Floor, types: keepsWhole}
	opRound   = &unaryOp{name: "Round", kernel: device.Round, types: keepsWhole}
	opIsNaN   = &unaryOp{name: "IsNaN", kernel: device.IsNaN, types: givesFalse}
)

// Neg gives -t.
func (t *Tensor) Neg() *Tensor { return opNeg.apply(t) }

// Abs gives the absolute values.
func (t *Tensor) Abs() *Tensor { return opAbs.apply(t) }

// ReLU gives the larger of each element and zero.
func (t *Tensor) ReLU() *Tensor { return opReLU.apply(t) }

// Sqrt gives the square roots. Here and in the other real functions, integers give Float32.
func (t *Tensor) Sqrt() *Tensor { return opSqrt.apply(t) }

// Exp gives e to the power of each element.
func (t *Tensor) Exp() *Tensor { return opExp.apply(t) }

// Log gives the natural logarithms.
func (t *Tensor) Log() *Tensor { return opLog.apply(t) }

// Log10 gives the logarithms to base 10.
func (t *Tensor) Log10() *Tensor { return opLog10.apply(t) }

// Sin gives the sines of angles in radians.
func (t *Tensor) Sin() *Tensor { return opSin.apply(t) }

// Cos gives the cosines of angles in radians.
func (t *Tensor) Cos() *Tensor { return opCos.apply(t) }

// Tanh gives the hyperbolic tangents.
func (t *Tensor) Tanh() *Tensor { return opTanh.apply(t) }

// Sigmoid gives 1 / (1 + exp(-t)).
func (t *Tensor) Sigmoid() *Tensor { return opSigmoid.apply(t) }

// GELU gives the Gaussian error linear unit of floats, in its exact form.
func (t *Tensor) GELU() *Tensor { return opGELU.apply(t) }

// Floor rounds down, and keeps the type.
func (t *Tensor) Floor() *Tensor { return opFloor.apply(t) }

// Round rounds to the nearest whole number, with ties to even, and keeps the type.
func (t *Tensor) Round() *Tensor { return opRound.apply(t) }

// IsNaN gives, as Bool, which elements are NaN.
func (t *Tensor) IsNaN() *Tensor { return opIsNaN.apply(t) }

func (op *unaryOp) apply(t *Tensor) *Tensor { return op.applyOrPostpone(t, false) }

func (op *unaryOp) applyOrPostpone(t *Tensor, postpone bool) *Tensor {
	c := begin(op.name, t)
	defer c.end()
	c.here() // now, while there are few frames to unwind
	a := c.use(t)
	if postpone || a.pending() != nil {
		if out := c.chain(device.Link{Unary: op.kernel}, a, floatNumber(0), postpone); out != nil {
			return out
		}
	}
	dst := c.unaryOver(op, a, op.gradient.saves != savesInput || !c.tracks(t))
	out := c.result(dst)
	if r := c.record(out, t); r != nil {
		op.gradient.record(r, a, dst)
	}
	return out
}

func (c *call) unary(op *unaryOp, a array) array { return c.unaryOver(op, a, false) }

// unaryOver may take over a if it is not needed again.
func (c *call) unaryOver(op *unaryOp, a array, lastUse bool) array {
	c.checkType(op.types, a.dtype)
	var dst array
	switch whole := !a.dtype.IsFloat(); {
	case whole && op.types == keepsWhole:
		return c.clone(a, a.dtype)
	case whole && op.types == givesFalse:
		return c.fill(c.allocLike(Bool, a.layout), boolNumber(false))
	case whole && op.types == toFloat:
		a = c.clone(a, Float32)
		dst = a
	case op.types == givesFalse:
		dst = c.allocLike(Bool, a.layout)
	case lastUse && a.isOffered():
		dst = c.allocOver(a.dtype, a.shape, &a)
	default:
		dst = c.allocLike(a.dtype, a.layout)
	}
	if !dst.isEmpty() {
		c.check(c.device.Unary(op.kernel, dst.raw(), a.raw()))
	}
	return dst
}
