package tensor_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gorepl/gorepl/tensor"
)

func TestVarStdAndNorm(t *testing.T) {
	for _, dtype := range []tensor.DType{f32, f64, f16, bf16} {
		x := vector(dtype, 1, 2, 3, 2, 4, 6).Reshape(2, 3)
		expect(t, x.Var(), dtype, dims(), 3.2)
		expect(t, x.Var(0), dtype, dims(3), 0.5, 2, 4.5)
		expect(t, x.T().Std(0), dtype, dims(2), 1, 2)
		expect(t, x.Norm(-1), dtype, dims(2), math.Sqrt(14), math.Sqrt(56))
	}
	expect(t, vector(f16, 3000, 4000).Norm(), f16, dims(), 5000)
	expect(t, vector(f32, 1e7+1, 1e7+2, 1e7+3).Var(), f32, dims(), 1)
	expect(t, tensor.Full(0.1, 1001).Std(), f32, dims(), 0)
	expect(t, tensor.Ones().Var(), f32, dims(), nan)
	expect(t, tensor.Zeros(2, 0).Std(1), f32, dims(2), nan, nan)
	expect(t, tensor.Zeros(2, 0).Std(0), f32, dims(0))
	expect(t, tensor.Zeros(0).Norm(), f32, dims(), 0)
	expectError(t, func() { tensor.Arange(3).Var() }, "Var", "int64")
	expectError(t, func() { tensor.Ones(2, 2).Norm(1, -1) }, "twice")
}

func TestVarInSeveralChunks(t *testing.T) {
	const n = 300_001
	x := tensor.With(f64).Arange(2*n).Reshape(n, 2)
	variance := 4.0 * n * (n + 1) / 12 // of n numbers that are 2 apart
	if got := x.Var(0); !tensor.AllClose(got, vector(f64, variance, variance)) {
		t.Errorf("got %v, want %v twice", got, variance)
	}
	expect(t, x.Var(1).Ne(0.5).Sum(), i64, dims(), 0)
}

func TestSpreadGradients(t *testing.T) {
	gradient := func(op func(*tensor.Tensor, ...int) *tensor.Tensor, values ...float64) *tensor.Tensor {
		x := vector(f64, values...).RequireGrad()
		weighted(op(x.Reshape(2, 3), 1))
		return x.Grad()
	}
	expect(t, gradient((*tensor.Tensor).Var, 1, 2, 3, 2, 4, 6), f64, dims(6), -1, 0, 1, -4, 0, 4)
	expect(t, gradient((*tensor.Tensor).Std, 2, 4, 6, 5, 5, 5), f64, dims(6), -0.5, 0, 0.5, 0, 0, 0)
	expect(t, gradient((*tensor.Tensor).Norm, 0, 0, 0, 3, 0, -4), f64, dims(6), 0, 0, 0, 1.2, 0, -1.6)
}

func TestCumSum(t *testing.T) {
	expect(t, vector(u8, 200, 200, 1).CumSum(0), i64, dims(3), 200, 400, 401)
	expect(t, tensor.From(true).CumSum(0), i64, dims(), 1)
	expect(t, tensor.Zeros(0, 2).CumSum(0), f32, dims(0, 2))

	x := counting(3, 2).RequireGrad()
	y := x.CumSum(0)
	expect(t, y, f32, dims(3, 2), 0, 1, 2, 4, 6, 9)
	weighted(y)
	expect(t, x.Grad(), f32, dims(3, 2), 9, 12, 8, 10, 5, 6)

	x = tensor.Zeros(3).RequireGrad()
	x.CumSum(0).Mul(vector(f32, inf, 1e20, 1)).Sum().Backward()
	expect(t, x.Grad(), f32, dims(3), inf, 1e20, 1)
}

func TestSoftmax(t *testing.T) {
	x := vector(f64, 1, 1, 3, 1).Log().Reshape(2, 2).Detach().RequireGrad()
	before := x.Float64s()
	expect(t, x.Softmax(-1), f64, dims(2, 2), 0.5, 0.5, 0.75, 0.25)
	y := x.Softmax(0)
	expect(t, y, f64, dims(2, 2), 0.25, 0.5, 0.75, 0.5)
	weighted(y)
	expect(t, x.Grad(), f64, dims(2, 2), -0.375, -0.5, 0.375, 0.5)

	x.ZeroGrad()
	weighted(x.T().LogSoftmax(0))
	expect(t, x.Grad(), f64, dims(2, 2), 1-4*0.5, 3-4*0.5, 2-6*0.75, 4-6*0.25)
	if !slices.Equal(x.Float64s(), before) {
		t.Error("the input changed")
	}

	expect(t, vector(f32, 1000, 0, -inf).LogSoftmax(0), f32, dims(3), 0, -1000, -inf)
	expect(t, tensor.Zeros().Softmax(0), f32, dims(), 1)
	expect(t, tensor.Zeros(2, 0).Softmax(1), f32, dims(2, 0))
	expectError(t, func() { tensor.Arange(3).Softmax(0) }, "Softmax", "int64")
	expectError(t, func() { x.LogSoftmax(2) }, "LogSoftmax", "axis 2")
}
