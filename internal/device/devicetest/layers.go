package devicetest

import (
	"fmt"
	"math"
	"slices"

	"github.com/gorepl/gorepl/internal/device"
)

// eachMatrix starts a case for each float type and shape.
func (s *suite) eachMatrix(check func(t device.DType, rows, n int)) {
	shapes := [][2]int{{1, 1}, {9, 2}, {9, 10}, {9, 33}, {3, 64}, {2, 127}, {1, 1031}}
	if s.large {
		shapes = [][2]int{{700, 77}, {9, 4133}}
	}
	for _, t := range s.floats(device.Float32, device.BFloat16) {
		for _, shape := range shapes {
			s.begin(fmt.Sprint(t, shape))
			check(t, shape[0], shape[1])
		}
	}
}

func (s *suite) dense(t device.DType, fill func(int) value, shape ...int) *array {
	return s.array(t, shape, shifted, fill)
}

func floatsOf(xs []float64) func(int) value { return func(i int) value { return value{f: xs[i]} } }

// rowSums sums term over each row of a matrix, and its size too.
func rowSums(rows, n int, term func(i int) float64) (sums, sizes []float64) {
	sums, sizes = make([]float64, rows), make([]float64, rows)
	for row := range rows {
		var lost float64 // by rounding, which would show in Float64
		for i := row * n; i < (row+1)*n; i++ {
			x := term(i)
			sum := sums[row] + x
			part := sum - sums[row]
			lost += sums[row] - (sum - part) + (x - part)
			sums[row], sizes[row] = sum, sizes[row]+math.Abs(x)
		}
		if !math.IsNaN(lost) {
			sums[row] += lost
		}
	}
	return sums, sizes
}

// logits draws rows of n, most of which are hard in some way.
func (s *suite) logits(t device.DType, n int) func(int) value {
	ordinary, inf := s.ordinary(t), math.Inf(1)
	return func(i int) value {
		x, chosen := ordinary(i).f, i%n == (i/n*7)%n
		switch kind := i / n % 9; {
		case kind == 1 && i%n > n/2, kind == 2 && !chosen, kind == 5: // masked
			x = -inf
		case kind == 3:
			x = 40*x + 1000
		case kind == 4:
			x -= 1000
		case kind == 6 && chosen:
			x = math.NaN()
		case kind == 7 && chosen:
			x = inf
		}
		return value{f: x}
	}
}

// logSums gives the largest of each row, and log Σ exp(x - largest).
func logSums(a *array) (tops, rests []float64) {
	rows, n := a.Shape[0], a.Shape[1]
	tops = make([]float64, rows)
	for i, x := range a.values {
		if i%n == 0 {
			tops[i/n] = x.f
		}
		tops[i/n] = max(tops[i/n], x.f)
	}
	rests, _ = rowSums(rows, n, func(i int) float64 { return math.Exp(a.at(i).f - tops[i/n]) })
	for row, sum := range rests {
		rests[row] = math.Log(sum)
	}
	return tops, rests
}

// magnified gives the size of exp(x)'s error, in which that of x is magnified.
func magnified(x float64) float64 { return math.Exp(x) * (1 + math.Abs(x)/4) }

func checkSoftmax(s *suite) {
	s.eachMatrix(func(t device.DType, rows, n int) {
		src, grad := s.dense(t, s.logits(t, n), rows, n), s.dense(t, s.ordinary(t), rows, n)
		tops, rests := logSums(src)
		logs := func(i int) float64 { return src.at(i).f - tops[i/n] - rests[i/n] }
		name := s.name

		dst := s.dense(t, nil, rows, n)
		s.must(s.device.Softmax(dst.Array, src.Array, false))
		s.expectEach(dst, func(i int) (value, tolerance) { return near(t, math.Exp(logs(i)), magnified(logs(i))) })

		s.name = name + " log, in place"
		both := s.dense(t, src.at, rows, n)
		s.must(s.device.Softmax(both.Array, both.Array, true))
		s.expectEach(both, func(i int) (value, tolerance) { return near(t, logs(i), 1-logs(i)) })

		s.name = name + " gradient"
		out := s.dense(t, func(i int) value { return value{f: math.Exp(logs(i))} }, rows, n)
		sums, sizes := rowSums(rows, n, func(i int) float64 { return grad.at(i).f * out.at(i).f })
		s.must(s.device.SoftmaxGrad(dst.Array, grad.Array, out.Array, false))
		s.expectEach(dst, func(i int) (value, tolerance) {
			g, y := grad.at(i).f, out.at(i).f
			return near(t, y*(g-sums[i/n]), y*(math.Abs(g)+sizes[i/n]))
		})

		s.name = name + " log gradient, in place"
		out, both = s.dense(t, func(i int) value { return value{f: logs(i)} }, rows, n), s.dense(t, grad.at, rows, n)
		sums, sizes = rowSums(rows, n, func(i int) float64 { return grad.at(i).f })
		s.must(s.device.SoftmaxGrad(both.Array, both.Array, out.Array, true))
		s.expectEach(both, func(i int) (value, tolerance) {
			g, p := grad.at(i).f, math.Exp(out.at(i).f)
			return near(t, g-p*sums[i/n], math.Abs(g)+(p+1e-30)*sizes[i/n])
		})
	})
}

func checkCrossEntropy(s *suite) {
	s.eachMatrix(func(t device.DType, rows, n int) {
		logits, statistic := s.dense(t, s.logits(t, n), rows, n), computed(t)
		labels := s.dense(device.Int64, func(int) value { return value{i: s.rand.Int64N(int64(n))} }, rows)
		tops, rests := logSums(logits)
		losses, logSum := s.dense(statistic, nil, rows), s.dense(statistic, nil, rows)
		s.must(s.device.CrossEntropy(losses.Array, logSum.Array, logits.Array, labels.Array))
		s.expectEach(logSum, func(row int) (value, tolerance) { return near(t, tops[row]+rests[row], 1+math.Abs(tops[row])) })
		s.expectEach(losses, func(row int) (value, tolerance) {
			loss := tops[row] - logits.at(row*n+int(labels.at(row).i)).f + rests[row]
			return near(t, loss, 1+math.Abs(tops[row])+loss)
		})

		s.name += " gradient"
		const scale, factor = 0.3, -1.5
		logSum = s.dense(statistic, func(row int) value { return value{f: tops[row] + rests[row]} }, rows)
		dst, grad := s.dense(t, nil, rows, n), s.dense(t, func(int) value { return value{f: factor} })
		s.must(s.device.CrossEntropyGrad(dst.Array, grad.Array, logits.Array, logSum.Array, labels.Array, scale))
		s.expectEach(dst, func(i int) (value, tolerance) {
			x, hot := logits.at(i).f-logSum.at(i/n).f, float64(truth(labels.at(i/n).i == int64(i%n)).i)
			return near(t, (math.Exp(x)-hot)*scale*factor, magnified(max(x, -1000))+hot)
		})
	})
}

func checkLayerNorm(s *suite) {
	s.eachMatrix(func(t device.DType, rows, n int) {
		name, ordinary := s.name, s.ordinary(t)
		fill := func(i int) value {
			// A variance from the mean of the squares fails on the second, and the third has none.
			x := ordinary(i).f
			return value{f: []float64{x, x + 1000, 3}[i/n%3]}
		}
		s.checkNormalization(s.dense(t, fill, rows, n))
		if n == 10 {
			s.name = name + " special"
			s.checkNormalization(s.dense(t, s.summands(20), rows, n))
		}
	})
}

func (s *suite) checkNormalization(src *array) {
	const eps = 1e-3
	t, rows, n, count := src.DType, src.Shape[0], src.Shape[1], float64(src.Shape[1])
	weight, bias := s.dense(t, s.ordinary(t), n), s.dense(t, s.ordinary(t), n)
	means, sizes := rowSums(rows, n, func(i int) float64 { return src.at(i).f / count })
	rstds, _ := rowSums(rows, n, func(i int) float64 { return math.Pow(src.at(i).f-means[i/n], 2) / count })
	for row, variance := range rstds {
		rstds[row] = 1 / math.Sqrt(variance+eps)
	}
	dst, mean, rstd := s.dense(t, nil, rows, n), s.dense(computed(t), nil, rows), s.dense(computed(t), nil, rows)
	s.must(s.device.LayerNorm(dst.Array, mean.Array, rstd.Array, src.Array, weight.Array, bias.Array, eps))
	if !slices.ContainsFunc(rstds, math.IsNaN) { // with an infinity, the mean may be that or NaN
		s.expectEach(mean, func(row int) (value, tolerance) { return near(t, means[row], sizes[row]) })
	}
	s.expectEach(rstd, func(row int) (value, tolerance) {
		return near(t, rstds[row], rstds[row]*(1+sizes[row]*rstds[row]/16))
	})
	s.expectEach(dst, func(i int) (value, tolerance) {
		x, scale, b := src.at(i).f-means[i/n], rstds[i/n]*weight.at(i%n).f, bias.at(i%n).f
		return near(t, x*scale+b, (math.Abs(x)+sizes[i/n])*math.Abs(scale)+math.Abs(b))
	})

	s.name += " gradient"
	mean, rstd = s.dense(computed(t), floatsOf(means), rows), s.dense(computed(t), floatsOf(rstds), rows)
	grad, dWeight, dBias := s.dense(t, s.ordinary(t), rows, n), s.dense(t, nil, n), s.dense(t, nil, n)
	s.must(s.device.LayerNormGrad(dst.Array, dWeight.Array, dBias.Array, grad.Array, src.Array, mean.Array, rstd.Array, weight.Array))
	normal := func(i int) float64 { return (src.at(i).f - mean.at(i/n).f) * rstd.at(i/n).f }
	scaled := func(i int) float64 { return grad.at(i).f * weight.at(i%n).f }
	sums, sumSizes := rowSums(rows, n, func(i int) float64 { return scaled(i) / count })
	products, productSizes := rowSums(rows, n, func(i int) float64 { return scaled(i) * normal(i) / count })
	s.expectEach(dst, func(i int) (value, tolerance) {
		row := i / n
		size := math.Abs(scaled(i)) + sumSizes[row] + math.Abs(normal(i))*productSizes[row]
		return near(t, (scaled(i)-sums[row]-normal(i)*products[row])*rstd.at(row).f, size*rstd.at(row).f)
	})
	expectColumnSums := func(a *array, term func(int) float64) {
		sums, sizes := rowSums(n, rows, func(i int) float64 { return term(i%rows*n + i/rows) })
		s.expectEach(a, func(j int) (value, tolerance) { return near(t, sums[j], sizes[j]) })
	}
	expectColumnSums(dWeight, func(i int) float64 { return grad.at(i).f * normal(i) })
	expectColumnSums(dBias, func(i int) float64 { return grad.at(i).f })
}
