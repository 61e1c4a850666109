package conformance

import (
	"fmt"
	"math"
	"slices"

	"github.com/gorepl/gorepl/tensor"
)

const (
	f32, f64, f16, bf16 = tensor.Float32, tensor.Float64, tensor.Float16, tensor.BFloat16
	i32, i64, u8, b8    = tensor.Int32, tensor.Int64, tensor.Uint8, tensor.Bool
)

var (
	floatTypes = []tensor.DType{f32, f64, f16, bf16}
	indexTypes = []tensor.DType{i32, i64, u8}
	allTypes   = slices.Concat(floatTypes, indexTypes, []tensor.DType{b8})
	nan, inf   = math.NaN(), math.Inf(1)
)

// A layout says how an input lies in its base, the contiguous tensor of which it is a view.
type layout string

const (
	contiguous layout = "contiguous"
	transposed layout = "transposed"
	sliced     layout = "sliced"   // an offset, and a gap after each element
	expanded   layout = "expanded" // along the first axis
)

var layouts = []layout{contiguous, transposed, sliced, expanded}

// An input describes a tensor that both gorepl and PyTorch can make.
type input struct {
	dtype    tensor.DType
	shape    []int
	layout   layout
	cycle    []float64 // repeated to fill the base; nil for distinct, ordinary values
	integers []int64   // in place of cycle, for those that a float64 can't hold
	seed     int       // varies the ordinary values
}

// of gives ordinary values: of both signs, and away from ties and from the kinks of functions.
func of(dtype tensor.DType, shape ...int) input {
	return input{dtype: dtype, shape: shape, layout: contiguous}
}

func vector(dtype tensor.DType, values ...float64) input {
	return of(dtype, len(values)).holding(values...)
}

func (in input) holding(cycle ...float64) input { in.cycle = cycle; return in }

func (in input) shaped(shape ...int) input { in.shape = shape; return in }

func (in input) laid(l layout) input { in.layout = l; return in }

// edges gives a vector of the values at which a type's arithmetic is most likely to go wrong.
func edges(dtype tensor.DType) input {
	switch dtype {
	case b8:
		return vector(b8, 0, 1)
	case u8:
		return vector(u8, 0, 1, 2, 128, 255)
	case i32:
		return vector(i32, 0, 1, -1, 2, math.MinInt32, math.MaxInt32)
	case i64:
		in := of(i64, 7)
		in.integers = []int64{0, 1, -1, 2, 1<<53 + 1, math.MinInt64, math.MaxInt64}
		return in
	}
	return vector(dtype, 0, math.Copysign(0, -1), 1, -1, 0.5, -2.5, 2, 1.0/1024, 96, -96, inf, -inf, nan)
}

func (in input) baseShape() []int {
	shape := slices.Clone(in.shape)
	switch in.layout {
	case transposed:
		slices.Reverse(shape)
	case sliced:
		shape[0]++
		shape = append(shape, 2)
	case expanded:
		shape[0] = 1
	}
	return shape
}

// values gives the elements of the base, as []float64 or []int64.
func (in input) values() any {
	n := count(in.baseShape())
	if in.integers != nil {
		return repeated(in.integers, n)
	}
	if in.cycle != nil {
		return repeated(in.cycle, n)
	}
	values := make([]float64, n)
	for i := range values {
		k := (i*37 + in.seed*23 + 70) % 101
		switch {
		case in.dtype.IsFloat():
			values[i] = float64(4*(k-45)+1+2*(in.seed%2)) / 64 // exact in every float type
		case in.dtype == b8:
			values[i] = float64(k % 2)
		case in.dtype == u8:
			values[i] = float64(k % 7)
		default:
			values[i] = float64(k%9 - 3)
		}
	}
	return values
}

func repeated[T any](cycle []T, n int) []T { return slices.Repeat(cycle, n/len(cycle)+1)[:n] }

func count(shape []int) int {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return n
}

func (in input) base() *tensor.Tensor {
	return tensor.With(in.dtype).Empty(in.baseShape()...).CopyFrom(in.values())
}

func (in input) view(base *tensor.Tensor) *tensor.Tensor {
	switch in.layout {
	case transposed:
		return base.T()
	case sliced:
		return base.Select(-1, 1).Slice(0, 1, math.MaxInt)
	case expanded:
		return base.Expand(in.shape...)
	}
	return base
}

func (in input) String() string {
	if in.layout == contiguous {
		return fmt.Sprintf("%v%v%.6g", in.dtype, in.shape, floats(in.values()))
	}
	return fmt.Sprintf("%s %v%v", in.layout, in.dtype, in.shape)
}

func floats(values any) []float64 {
	if integers, ok := values.([]int64); ok {
		return each(integers, func(v int64) float64 { return float64(v) })
	}
	return values.([]float64)
}

func each[T, U any](list []T, f func(T) U) []U {
	mapped := make([]U, len(list))
	for i, v := range list {
		mapped[i] = f(v)
	}
	return mapped
}
