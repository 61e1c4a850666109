package tensor_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gorepl/gorepl/tensor"
)

// weighted goes backward from y, giving its elements the gradients 1, 2, 3…
func weighted(y *tensor.Tensor) { y.Mul(counting(y.Shape()...).Add(1)).Sum().Backward() }

func TestIndexSelect(t *testing.T) {
	for _, dtype := range []tensor.DType{i32, i64, u8} {
		expect(t, counting(3, 2).IndexSelect(0, vector(dtype, 2, 0, 2)), f32, dims(3, 2), 4, 5, 0, 1, 4, 5)
	}
	expect(t, counting(3, 2).As(u8).T().IndexSelect(-1, tensor.From(1)), u8, dims(2, 1), 2, 3)
	expect(t, counting(3).IndexSelect(0, tensor.From([][]int{{9, 2}, {9, 0}}).Select(1, 1)), f32, dims(2), 2, 0)
	expect(t, counting(3, 2).IndexSelect(0, vector(i64)), f32, dims(0, 2))
	expect(t, tensor.From(7).IndexSelect(0, vector(i64, 0)), i64, dims(), 7)

	x := counting(3, 2).RequireGrad()
	weighted(x.IndexSelect(0, vector(i32, 2, 0, 2)))
	expect(t, x.Grad(), f32, dims(3, 2), 3, 4, 0, 0, 6, 8)
}

func TestGather(t *testing.T) {
	x := counting(3, 3).RequireGrad()
	y := x.Gather(1, tensor.From([][]int{{2, 2}, {0, 1}}))
	expect(t, y, f32, dims(2, 2), 2, 2, 3, 4)
	weighted(y)
	expect(t, x.Grad(), f32, dims(3, 3), 0, 0, 3, 3, 4, 0, 0, 0, 0)

	x.ZeroGrad()
	y = x.Gather(0, tensor.From([][]int32{{2, 1}}))
	expect(t, y, f32, dims(1, 2), 6, 4)
	weighted(y)
	expect(t, x.Grad(), f32, dims(3, 3), 0, 0, 0, 0, 2, 0, 1, 0, 0)

	expect(t, counting(3).Gather(0, tensor.From(2)), f32, dims(), 2)
}

func TestTril(t *testing.T) {
	x := counting(3, 2).RequireGrad()
	y := x.T().Tril()
	expect(t, y, f32, dims(2, 3), 0, 0, 0, 1, 3, 0)
	weighted(y)
	expect(t, x.Grad(), f32, dims(3, 2), 1, 4, 0, 5, 0, 0)
	expect(t, tensor.With(b8).Ones(2, 2, 2).Tril(), b8, dims(2, 2, 2), 1, 0, 1, 1, 1, 0, 1, 1)
}

func TestCatAndStack(t *testing.T) {
	a, b := counting(2, 1).RequireGrad(), counting(2, 2).As(f64).RequireGrad()
	y := tensor.Cat(-1, a, tensor.Zeros(0), b.T(), a, tensor.With(u8).Ones(2, 1))
	expect(t, y, f64, dims(2, 5), 0, 0, 2, 0, 1, 1, 1, 3, 1, 1)
	weighted(y)
	expect(t, a.Grad(), f32, dims(2, 1), 1+4, 6+9)
	expect(t, b.Grad(), f64, dims(2, 2), 2, 7, 3, 8)

	x := counting(2).RequireGrad()
	y = tensor.Stack(1, x, vector(i64, 5, 6), x)
	expect(t, y, f32, dims(2, 3), 0, 5, 0, 1, 6, 1)
	weighted(y)
	expect(t, x.Grad(), f32, dims(2), 1+3, 4+6)

	expect(t, tensor.Stack(0, tensor.From(1), tensor.From(2)), i64, dims(2), 1, 2)
	expect(t, tensor.Cat(0, tensor.Zeros(0), tensor.Zeros(0)), f32, dims(0))
}

func TestSortAndTopK(t *testing.T) {
	values, indices := vector(f32, 2, nan, -1, 2).Sort(0)
	expect(t, values, f32, dims(4), -1, 2, 2, nan)
	expect(t, indices, i64, dims(4), 2, 0, 3, 1)

	x := vector(f64, 1, 9, 7, 3, 4, 5).Reshape(3, 2).RequireGrad()
	values, indices = x.TopK(2, 0)
	expect(t, values, f64, dims(2, 2), 7, 9, 4, 5)
	expect(t, indices, i64, dims(2, 2), 1, 0, 2, 2)
	weighted(values)
	expect(t, x.Grad(), f64, dims(3, 2), 0, 2, 1, 0, 3, 4)

	values, _ = x.TopK(0, 1)
	expect(t, values, f64, dims(3, 0))
	values, indices = tensor.From(3).Sort(-1)
	expect(t, values, i64, dims(), 3)
	expect(t, indices, i64, dims(), 0)
}

func TestSortInSeveralChunks(t *testing.T) {
	const lines, n = 1001, 50
	x := tensor.Rand(n, lines).T()
	want := x.Float32s()
	for line := range slices.Chunk(want, n) {
		slices.Sort(line)
	}
	values, indices := x.Sort(1)
	if !slices.Equal(values.Float32s(), want) || !slices.Equal(x.Gather(1, indices).Float32s(), want) {
		t.Error("the lines are not in order")
	}
	if best, _ := x.T().TopK(1, 0); !slices.Equal(best.Float32s(), x.Max(1).Float32s()) {
		t.Error("TopK(1) differs from Max")
	}
}

func TestTopKKeepsTiesInOrder(t *testing.T) {
	const lines = 3
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{66, 2100} {
		data := make([]float64, lines*n)
		for i := range data {
			data[i] = float64(random.IntN(100))
		}
		for _, dtype := range []tensor.DType{f32, f64, i64, u8} {
			x := tensor.From(data).As(dtype).Reshape(lines, n)
			for _, k := range []int{1, 7, 64, 65} {
				var wantValues, wantIndices []float64
				for line := range slices.Chunk(data, n) {
					order := make([]int, n)
					for i := range order {
						order[i] = i
					}
					slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(line[j], line[i]) })
					for _, i := range order[:k] {
						wantValues, wantIndices = append(wantValues, line[i]), append(wantIndices, float64(i))
					}
				}
				values, indices := x.TopK(k, 1)
				expect(t, values, dtype, dims(lines, k), wantValues...)
				expect(t, indices, i64, dims(lines, k), wantIndices...)
				values, indices = x.T().Contiguous().TopK(k, 0)
				expect(t, values.T(), dtype, dims(lines, k), wantValues...)
				expect(t, indices.T(), i64, dims(lines, k), wantIndices...)
			}
		}
	}
	values, indices := vector(f32, 2, nan, -1, nan, 3).TopK(3, 0)
	expect(t, values, f32, dims(3), nan, nan, 3)
	expect(t, indices, i64, dims(3), 1, 3, 4)
}

func TestIndexingMisuse(t *testing.T) {
	x, row, column := counting(2, 3), counting(3), counting(2, 1)
	high, negative, matrix := vector(u8, 0, 3), vector(i32, 1, -1), tensor.With(i64).Zeros(3, 1)
	growth := watchMemory()
	expectError(t, func() { x.IndexSelect(1, high) }, "IndexSelect", "[2,3]", "index 3 is out of range for axis 1 of size 3")
	expectError(t, func() { row.Gather(0, negative) }, "Gather", "index -1 is out of range")
	expectError(t, func() { x.IndexSelect(0, row) }, "must be integers")
	expectError(t, func() { x.IndexSelect(0, matrix) }, "must be a vector")
	expectError(t, func() { x.IndexSelect(0, nil) }, "nil")
	expectError(t, func() { x.Gather(0, high) }, "as many axes")
	expectError(t, func() { x.Gather(1, matrix) }, "larger than the tensor along axis 0")
	expectError(t, func() { row.Tril() }, "two axes")
	expectError(t, func() { tensor.Cat(0) }, "at least one")
	expectError(t, func() { tensor.Cat(0, x, x, x, column) }, "[2,3] and float32[2,1]", "tensors 0 and 3")
	expectError(t, func() { tensor.Cat(0, row.Select(0, 0)) }, "use Stack")
	expectError(t, func() { tensor.Stack(0, x, row) }, "tensors 0 and 1")
	expectError(t, func() { tensor.Stack(3, x, x) }, "axis 3")
	expectError(t, func() { x.TopK(4, 1) }, "4 of the 3")
	if grown := growth(); grown > 0 {
		t.Errorf("the errors left %v in use", grown)
	}
}
