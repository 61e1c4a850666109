package cpu

import (
	"math"

	"github.com/gorepl/gorepl/internal/device"
)

type (
	float   interface{ float32 | float64 }
	integer interface{ int32 | int64 | uint8 }
	number  interface{ float | integer }
)

// portableSet gives the kernels in plain Go. The other sets start from it.
func portableSet() *kernelSet {
	s := &kernelSet{name: "portable", fill: fill, philox: philox, uniform32: uniform32, normal32: normal32}
	addFloat[float32](s, device.Float32)
	addFloat[float64](s, device.Float64)
	addInteger[int32](s, device.Int32)
	addInteger[int64](s, device.Int64)
	addInteger[uint8](s, device.Uint8)
	s.addBool()
	s.addConversions()
	choices := [...]kernelFunc{1: choose[uint8], 2: choose[uint16], 4: choose[uint32], 8: choose[uint64]}
	for t := range device.DType(device.DTypes) {
		s.where[t] = newKernel(choices[t.Size()], t, t, t, device.Bool)
	}
	s.addWidened = newKernel(addWidened, device.Float64, device.Float64, device.Float32)
	return s
}

func newKernel(run kernelFunc, types ...device.DType) kernel {
	k := kernel{run: run}
	for i, t := range types {
		k.sizes[i] = uint8(t.Size())
	}
	return k
}

func addNumber[T number](s *kernelSet, t device.DType) {
	for _, op := range []device.BinaryOp{device.Add, device.Sub, device.Mul, device.Maximum, device.Minimum} {
		s.binary[op][t] = newKernel(arithmetic[T](op), t, t, t)
	}
	for op := device.Eq; op <= device.Ge; op++ {
		s.binary[op][t] = newKernel(comparison[T](op), device.Bool, t, t)
	}
	s.unary[device.Neg][t] = newKernel(negate[T], t, t)
	s.unary[device.ReLU][t] = newKernel(rectify[T], t, t)
	s.products[t] = portableProduct[T]()
}

func addFloat[T float](s *kernelSet, t device.DType) {
	addNumber[T](s, t)
	for op, f := range map[device.UnaryOp]func(float64) float64{
		device.Abs: math.Abs, device.Sqrt: math.Sqrt, device.Exp: exp, device.Log: log,
		device.Log10: log10, device.Sin: math.Sin, device.Cos: math.Cos, device.Tanh: math.Tanh,
		device.Sigmoid: sigmoid, device.GELU: gelu, device.Floor: math.Floor, device.Round: math.RoundToEven,
	} {
		s.unary[op][t] = newKernel(inFloat64[T](f), t, t)
	}
	s.unary[device.IsNaN][t] = newKernel(each(func(x T) uint8 { return toBool(isNaN(x)) }), device.Bool, t)
	s.binary[device.Div][t] = newKernel(arithmetic[T](device.Div), t, t, t)
	s.binary[device.Pow][t] = newKernel(eachPair(func(x, y T) T { return T(pow(float64(x), float64(y))) }), t, t, t)
	s.powers[t] = map[float64]*kernel{2: new(newKernel(each(func(x T) T { return x * x }), t, t))}
	s.binary[device.ReLUGrad][t] = newKernel(eachPair(reluGrad[T]), t, t, t)
	s.binary[device.TanhGrad][t] = newKernel(eachPair(tanhGrad[T]), t, t, t)
	s.binary[device.SigmoidGrad][t] = newKernel(eachPair(sigmoidGrad[T]), t, t, t)
	s.binary[device.GELUGrad][t] = newKernel(eachPair(geluGrad[T]), t, t, t)
	addPasses[T](s, t)
}

func addInteger[T integer](s *kernelSet, t device.DType) {
	addNumber[T](s, t)
	s.unary[device.Abs][t] = newKernel(each(absolute[T]), t, t)
	s.binary[device.Pow][t] = newKernel(eachPair(power[T]), t, t, t)
}

func (s *kernelSet) addBool() {
	for op := device.Maximum; op <= device.Ge; op++ {
		s.binary[op][device.Bool] = s.binary[op][device.Uint8]
	}
	s.binary[device.Add][device.Bool] = s.binary[device.Maximum][device.Uint8]
	s.binary[device.Mul][device.Bool] = s.binary[device.Minimum][device.Uint8]
}

func each[From, To any](f func(From) To) kernelFunc {
	return func(dst, src, _, _ ptr, n int, _ bool) {
		out := view[To](dst, n)
		for i, x := range view[From](src, n) {
			out[i] = f(x)
		}
	}
}

func inFloat64[T float](f func(float64) float64) kernelFunc {
	return each(func(x T) T { return T(f(float64(x))) })
}

func eachPair[T any](f func(x, y T) T) kernelFunc {
	return func(dst, a, b, _ ptr, n int, _ bool) {
		out, x, y := view[T](dst, n), view[T](a, n), view[T](b, n)
		for i := range out {
			out[i] = f(x[i], y[i])
		}
	}
}

// The cheap operations have loops of their own, since a call for each element would cost more
// than the arithmetic.

func negate[T number](dst, src, _, _ ptr, n int, _ bool) {
	out := view[T](dst, n)
	for i, x := range view[T](src, n) {
		out[i] = -x
	}
}

func rectify[T number](dst, src, _, _ ptr, n int, _ bool) {
	out := view[T](dst, n)
	for i, x := range view[T](src, n) {
		out[i] = max(x, 0)
	}
}

func arithmetic[T number](op device.BinaryOp) kernelFunc {
	return func(dst, a, b, _ ptr, n int, _ bool) {
		out, x, y := view[T](dst, n), view[T](a, n), view[T](b, n)
		switch op {
		case device.Add:
			for i := range out {
				out[i] = x[i] + y[i]
			}
		case device.Sub:
			for i := range out {
				out[i] = x[i] - y[i]
			}
		case device.Mul:
			for i := range out {
				out[i] = x[i] * y[i]
			}
		case device.Div:
			for i := range out {
				out[i] = x[i] / y[i]
			}
		case device.Maximum:
			for i := range out {
				out[i] = max(x[i], y[i])
			}
		default:
			for i := range out {
				out[i] = min(x[i], y[i])
			}
		}
	}
}

func comparison[T number](op device.BinaryOp) kernelFunc {
	return func(dst, a, b, _ ptr, n int, _ bool) {
		if op == device.Gt || op == device.Ge {
			a, b = b, a
		}
		out, x, y := view[bool](dst, n), view[T](a, n), view[T](b, n)
		switch op {
		case device.Eq, device.Ne:
			want := op == device.Eq
			for i := range out {
				out[i] = (x[i] == y[i]) == want
			}
		case device.Lt, device.Gt:
			for i := range out {
				out[i] = x[i] < y[i]
			}
		default:
			for i := range out {
				out[i] = x[i] <= y[i]
			}
		}
	}
}

func choose[T uint8 | uint16 | uint32 | uint64](dst, a, b, cond ptr, n int, _ bool) {
	out, x, y := view[T](dst, n), view[T](a, n), view[T](b, n)
	for i, c := range view[uint8](cond, n) {
		mask := -T(c) // a branch would be mispredicted half the time
		out[i] = x[i]&mask | y[i]&^mask
	}
}

func addWidened(dst, a, b, _ ptr, n int, _ bool) {
	out, x, y := view[float64](dst, n), view[float64](a, n), view[float32](b, n)
	for i := range out {
		out[i] = x[i] + float64(y[i])
	}
}
