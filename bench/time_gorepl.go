//go:build ignore

// The work that the benchmark times through the interpreter. time_numpy.py has the same list.
package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/gorepl/gorepl/tensor"
)

// warmUp is enough calls for the pool to reach its full size, even with the larger products.
const warmUp = 32

type operation func(a, b *tensor.Tensor) *tensor.Tensor

func ramp(t tensor.DType, rows, cols int) *tensor.Tensor {
	return tensor.Linspace(0.5, 1.5, rows*cols).As(t).Reshape(rows, cols)
}

// measure prints the mean time in the fastest of several batches, each long enough to include
// its share of collections.
func measure(name string, t tensor.DType, shapes [4]int, f operation) {
	if len(os.Args) > 1 && !strings.Contains(name, os.Args[1]) {
		return
	}
	a, b := ramp(t, shapes[0], shapes[1]), ramp(t, shapes[2], shapes[3])
	batch := func(n int) float64 {
		start := time.Now()
		for range n {
			f(a, b)
		}
		return time.Since(start).Seconds()
	}
	batch(warmUp)
	n := 4
	for batch(n) < 0.1 {
		n *= 2
	}
	best := min(batch(n), batch(n), batch(n))
	fmt.Println(best/float64(n), f(a, b).As(tensor.Float64).Sum().Item(), name)
}

func main() {
	f32, f64 := tensor.Float32, tensor.Float64
	square := func(n int) [4]int { return [4]int{n, n, n, n} }
	product := func(a, b *tensor.Tensor) *tensor.Tensor { return a.MatMul(b) }
	add := func(a, b *tensor.Tensor) *tensor.Tensor { return a.Add(b) }
	medium := [4]int{512, 1000, 512, 1000}

	for _, n := range []int{64, 256, 1024, 1536, 2048} {
		measure(fmt.Sprintf("MatMul %d³", n), f32, square(n), product)
	}
	measure("MatMul 1536³, first transposed", f32, square(1536), func(a, b *tensor.Tensor) *tensor.Tensor { return a.T().MatMul(b) })
	measure("MatMul 1536³, second transposed", f32, square(1536), func(a, b *tensor.Tensor) *tensor.Tensor { return a.MatMul(b.T()) })
	measure("MatMul 1536³, float64", f64, square(1536), product)
	measure("MatMul 333x517x259", f32, [4]int{333, 517, 517, 259}, product)
	measure("MatMul 10000x784x10", f32, [4]int{10000, 784, 784, 10}, product)
	measure("MatMul 2048x2048x1", f32, [4]int{2048, 2048, 2048, 1}, product)
	measure("Add, 16 million", f32, square(4000), add)
	measure("Add, 16", f32, square(4), add)
	measure("Mul, Mul, Log10, 512,000", f32, medium, func(a, b *tensor.Tensor) *tensor.Tensor { return a.Mul(b).Mul(5).Log10() })
	measure("Exp, 512,000", f32, medium, func(a, _ *tensor.Tensor) *tensor.Tensor { return a.Exp() })
	measure("Sum, 16 million", f32, square(4000), func(a, _ *tensor.Tensor) *tensor.Tensor { return a.Sum() })
	for axis := range 2 {
		measure(fmt.Sprintf("Sum, 16 million, axis %d", axis), f32, square(4000), func(a, _ *tensor.Tensor) *tensor.Tensor { return a.Sum(axis) })
	}
}
