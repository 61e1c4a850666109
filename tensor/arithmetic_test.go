package tensor_test

import (
	"math"
	"testing"

	"github.com/gorepl/gorepl/tensor"
)

type (
	unary  = func(*tensor.Tensor) *tensor.Tensor
	binary = func(*tensor.Tensor, any) *tensor.Tensor
	tp     = *tensor.Tensor
)

// The table is that of torch.promote_types, in the order of allTypes.
func TestPromotionOfTensors(t *testing.T) {
	for i, row := range [][]tensor.DType{
		{f32, f64, f32, f32, f32, f32, f32, f32},
		{f64, f64, f64, f64, f64, f64, f64, f64},
		{f32, f64, f16, f32, f16, f16, f16, f16},
		{f32, f64, f32, bf16, bf16, bf16, bf16, bf16},
		{f32, f64, f16, bf16, i32, i64, i32, i32},
		{f32, f64, f16, bf16, i64, i64, i64, i64},
		{f32, f64, f16, bf16, i32, i64, u8, u8},
		{f32, f64, f16, bf16, i32, i64, u8, b8},
	} {
		for j, want := range row {
			expect(t, vector(allTypes[i], 1, 1).Mul(vector(allTypes[j], 1, 0)), want, dims(2), 1, 0)
		}
	}
}

func TestPromotionOfScalars(t *testing.T) {
	expect(t, vector(f16, 1).Add(0.5), f16, dims(1), 1.5)
	expect(t, vector(f64, 1).Add(0.1), f64, dims(1), 1.1)
	expect(t, vector(i32, 1).Add(int64(2)), i32, dims(1), 3)
	expect(t, vector(i64, 1).Add(0.5), f32, dims(1), 1.5)
	expect(t, vector(b8, 1).Add(1), i64, dims(1), 2)
	expect(t, vector(b8, 0).Add(true), b8, dims(1), 1)
	expect(t, vector(u8, 200).Add(100), u8, dims(1), 44)
	expect(t, vector(u8, 1).Add(-2), u8, dims(1), 255)
	expect(t, vector(u8, 51).Div(510), f32, dims(1), 0.1)
	expect(t, vector(u8, 44, 255).Lt(300), b8, dims(2), 1, 1)
	expect(t, vector(u8, 255).Eq(-1), b8, dims(1), 0)
	expect(t, vector(i64, 1, 2).Lt(1.5), b8, dims(2), 1, 0)
	for _, dtype := range []tensor.DType{f32, f16, bf16} {
		expect(t, vector(dtype, 0.1).Eq(0.1), b8, dims(1), 1)
	}
	// A tensor with no axes counts only if it is of a wider kind.
	expect(t, vector(f32, 1).Add(tensor.From(2.0)), f32, dims(1), 3)
	expect(t, tensor.From(2).Add(vector(u8, 1)), u8, dims(1), 3)
	expect(t, vector(i32, 1).Add(tensor.From(2.0)), f64, dims(1), 3)
	expect(t, tensor.Ones().Add(tensor.From(2.0)), f64, nil, 3)
}

func TestTwoOperands(t *testing.T) {
	for _, dtype := range []tensor.DType{f32, f64, f16, bf16, i32, i64, u8} {
		a, b := vector(dtype, 6, 2, 3), vector(dtype, 3, 2, 0)
		for _, c := range []struct {
			op    binary
			dtype tensor.DType
			want  []float64
		}{
			{tp.Add, dtype, []float64{9, 4, 3}}, {tp.Sub, dtype, []float64{3, 0, 3}}, {tp.Mul, dtype, []float64{18, 4, 0}},
			{tp.Div, floatOf(dtype), []float64{2, 1, inf}}, {tp.Pow, dtype, []float64{216, 4, 1}},
			{tp.Maximum, dtype, []float64{6, 2, 3}}, {tp.Minimum, dtype, []float64{3, 2, 0}},
			{tp.Eq, b8, []float64{0, 1, 0}}, {tp.Ne, b8, []float64{1, 0, 1}},
			{tp.Lt, b8, []float64{0, 0, 0}}, {tp.Le, b8, []float64{0, 1, 0}},
			{tp.Gt, b8, []float64{1, 0, 1}}, {tp.Ge, b8, []float64{1, 1, 1}},
		} {
			expect(t, c.op(a, b), c.dtype, dims(3), c.want...)
			expect(t, c.op(a.Select(0, 0), 3), c.dtype, nil, c.want[0])
			expect(t, c.op(a.Slice(0, 0, 0), 3), c.dtype, dims(0))
		}
	}
	expect(t, vector(f32, nan, 1).Maximum(vector(f32, 1, nan)), f32, dims(2), nan, nan)
	expect(t, counting(2, 1).Add(counting(3).Mul(10)), f32, dims(2, 3), 0, 10, 20, 1, 11, 21)
	expect(t, counting(2, 1).Add(tensor.Zeros(0)), f32, dims(2, 0))
}

func floatOf(dtype tensor.DType) tensor.DType {
	if dtype.IsFloat() {
		return dtype
	}
	return f32
}

func TestOneOperand(t *testing.T) {
	values := []float64{-1.5, 0, 0.5, 2.5, nan}
	for _, c := range []struct {
		op   unary
		want func(float64) float64
	}{
		{tp.Neg, func(x float64) float64 { return -x }}, {tp.Abs, math.Abs}, {tp.Sqrt, math.Sqrt},
		{tp.Exp, math.Exp}, {tp.Log, math.Log}, {tp.Log10, math.Log10}, {tp.Sin, math.Sin}, {tp.Cos, math.Cos},
		{tp.Tanh, math.Tanh}, {tp.Sigmoid, func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }},
		{tp.ReLU, func(x float64) float64 { return max(x, 0) }}, {tp.Floor, math.Floor}, {tp.Round, math.RoundToEven},
		{tp.GELU, func(x float64) float64 { return x * (1 + math.Erf(x/math.Sqrt2)) / 2 }},
	} {
		var want []float64
		for _, x := range values {
			want = append(want, c.want(x))
		}
		for _, dtype := range []tensor.DType{f32, f64, f16, bf16} {
			expect(t, c.op(vector(dtype, values...)), dtype, dims(5), want...)
		}
	}
	expect(t, vector(f16, 1, nan).IsNaN(), b8, dims(2), 0, 1)
	expect(t, vector(i32, 1).IsNaN(), b8, dims(1), 0)
	expect(t, vector(i64, 4).Sqrt(), f32, dims(1), 2)
	expect(t, vector(i32, -4).Floor().Abs().Neg(), i32, dims(1), -4)
}

func TestWhereAndClamp(t *testing.T) {
	x := vector(f32, -1, 0.5, 2, nan)
	expect(t, tensor.Where(x.Gt(0), x, 0), f32, dims(4), 0, 0.5, 2, 0)
	expect(t, tensor.Where(x.Gt(0), 1, 2), i64, dims(4), 2, 1, 1, 2)
	expect(t, tensor.Where(vector(b8, 1, 0).Unsqueeze(1), tensor.Arange(2), -inf), f32, dims(2, 2), 0, 1, -inf, -inf)
	expect(t, x.Clamp(0, 1), f32, dims(4), 0, 0.5, 1, nan)
	expect(t, x.Clamp(nil, 1), f32, dims(4), -1, 0.5, 1, nan)
	expect(t, x.Clamp(0, nil), f32, dims(4), 0, 0.5, 2, nan)
	expect(t, tensor.Arange(3).Clamp(1, 1.5), f32, dims(3), 1, 1, 1.5)
	expect(t, counting(2).Clamp(5, counting(2, 1)), f32, dims(2, 2), 0, 0, 1, 1)
}

func TestInPlace(t *testing.T) {
	x := counting(2, 2)
	if x.AddInPlace(1).MulInPlace(x).SubInPlace(vector(f64, 1, 2)).DivInPlace(2) != x {
		t.Error("the result is another tensor")
	}
	expect(t, x, f32, dims(2, 2), 0, 1, 4, 7)
	x.Select(1, 0).Fill(9)
	expect(t, x.Set(-1, -1, 1), f32, dims(2, 2), 9, 1, 9, -1)

	// An operand that overlaps the target is read as it was before.
	x = counting(2, 2)
	expect(t, x.AddInPlace(x.T()), f32, dims(2, 2), 0, 3, 3, 6)
	x = vector(f32, 2, 4, 8)
	expect(t, x.DivInPlace(x.Select(0, 0)), f32, dims(3), 1, 2, 4)
	x.Slice(0, 1, 3).CopyFrom(x.Slice(0, 0, 2))
	expect(t, x, f32, dims(3), 1, 1, 2)
}

func TestCopyFrom(t *testing.T) {
	x := tensor.Zeros(2, 2)
	expect(t, x.CopyFrom([]float32{1, 2, 3, 4}), f32, dims(2, 2), 1, 2, 3, 4)
	expect(t, x.CopyFrom([]int{5, 6}), f32, dims(2, 2), 5, 6, 5, 6)
	x.T().CopyFrom([][]float32{{1, 2}, {3, 4}})
	expect(t, x, f32, dims(2, 2), 1, 3, 2, 4)
	expect(t, x.CopyFrom(tensor.With(tensor.CPU).Eye(2).Select(1, 1)), f32, dims(2, 2), 0, 1, 0, 1)
	expect(t, x.T().To(tensor.CPU).MoveTo(x.Device()), f32, dims(2, 2), 0, 0, 1, 1)
}

func TestReductions(t *testing.T) {
	x := tensor.From([][]float32{{1, 5, 3}, {4, 2, 6}})
	expect(t, x.Sum(), f32, nil, 21)
	expect(t, x.Sum(0), f32, dims(3), 5, 7, 9)
	expect(t, x.Mean(-1), f32, dims(2), 3, 4)
	expect(t, x.Max(1, 0), f32, nil, 6)
	expect(t, x.T().Min(0), f32, dims(2), 1, 2)
	expect(t, x.ArgMax(1), i64, dims(2), 1, 2)
	expect(t, x.ArgMin(0), i64, dims(3), 0, 1, 0)
	expect(t, x.Gt(2).Sum(), i64, nil, 4)
	expect(t, vector(u8, 200, 200).Sum(), i64, nil, 400)
	expect(t, vector(f16, 1, 2).Sum(), f16, nil, 3)
	expect(t, tensor.Full(3).Sum(0), f32, nil, 3)
	expect(t, vector(f32, 1, nan, 2).Max(), f32, nil, nan)
	expect(t, tensor.Zeros(0, 2).Sum(0), f32, dims(2), 0, 0)
	expect(t, tensor.Zeros(0).Mean(), f32, nil, nan)
	expect(t, tensor.Zeros(0, 2).Max(1), f32, dims(0))
}

func TestMatMul(t *testing.T) {
	m, v := counting(2, 3), vector(f32, 1, 2, 3)
	expect(t, m.MatMul(m.T()), f32, dims(2, 2), 5, 14, 14, 50)
	expect(t, m.MatMul(v), f32, dims(2), 8, 26)
	expect(t, v.MatMul(m.T()), f32, dims(2), 8, 26)
	expect(t, v.MatMul(v), f32, nil, 14)
	expect(t, m.As(i32).MatMul(v.As(f64)), f64, dims(2), 8, 26)
	expect(t, m.As(i64).MatMul(v.As(u8)), i64, dims(2), 8, 26)
	expect(t, counting(2, 2, 3).MatMul(v), f32, dims(2, 2), 8, 26, 44, 62)
	expect(t, counting(2, 2, 3).Transpose(0, 1).MatMul(v), f32, dims(2, 2), 8, 44, 26, 62)
	expect(t, vector(f32, 1, 1).MatMul(counting(2, 2, 1)), f32, dims(2, 1), 1, 5)
	expect(t, counting(2, 1, 1, 2).MatMul(counting(3, 2, 1)), f32, dims(2, 3, 1, 1), 1, 3, 5, 3, 13, 23)
	expect(t, tensor.Ones(1, 0).MatMul(tensor.Ones(0, 2)), f32, dims(1, 2), 0, 0)
	expect(t, tensor.Ones(0, 3).MatMul(v), f32, dims(0))
}

func TestAllClose(t *testing.T) {
	for _, c := range []struct {
		a, b float64
		want bool
	}{
		{1, 1.000009, true}, {1, 1.00002, false}, {0, 9e-9, true}, {0, 2e-8, false},
		{inf, inf, true}, {1, inf, false}, {-inf, inf, false}, {nan, nan, false},
	} {
		if got := tensor.AllClose(vector(f32, 7, c.a), vector(f64, 7, c.b)); got != c.want {
			t.Errorf("%v and %v: got %v", c.a, c.b, got)
		}
	}
	if !tensor.AllClose(vector(b8, 1), vector(u8, 1, 1)) || !tensor.AllClose(tensor.Zeros(0), tensor.Ones(0)) {
		t.Error("equal tensors are not close")
	}
}

func BenchmarkSmallAdd(b *testing.B) {
	x := tensor.Ones(16)
	b.Run("dropped", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			x.Add(x)
		}
	})
	b.Run("in place", func(b *testing.B) {
		for b.Loop() {
			x.AddInPlace(x)
		}
	})
}

// The results are dropped, so this times collections and the reuse of segments too.
func BenchmarkLargeAdd(b *testing.B) {
	const n = 1 << 24
	x, y := tensor.Ones(n), tensor.Ones(n)
	b.SetBytes(3 * 4 * n)
	for b.Loop() {
		x.Add(y)
	}
	tensor.Synchronize()
}
