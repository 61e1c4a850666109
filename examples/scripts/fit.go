//go:build ignore

// Fits a linear model by gradient descent. The loop frees nothing, and memory stays flat all the same.
//
//	gorepl examples/scripts/fit.go --steps 500

steps := flag.Int("steps", 200, "number of steps")
flag.Parse()

const samples = 10_000
truth := tensor.From([][]float32{{2}, {-3}, {0.5}})
x := tensor.Randn(samples, 3)
y := x.MatMul(truth)

// %% Training
w := tensor.Zeros(3, 1)
for step := range *steps {
	residual := x.MatMul(w).Sub(y)
	w = w.Sub(x.T().MatMul(residual).Mul(0.1 / samples))
	if step%50 == 0 {
		fmt.Printf("step %3d: loss %.6f\n", step, residual.Mul(residual).Mean().Item())
	}
}
fmt.Printf("weights: %.2f\n", w.Float32s())

// %% Only truth, x, y and w are left.
memory_status()
