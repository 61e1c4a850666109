package cpu

import "github.com/gorepl/gorepl/internal/device"

// A pass is one trip along up to four runs of floats, with some scalars. It may give two totals.
// Layers and optimizers are made of passes, and the portable functions of these names define them.
type pass uint8

const (
	largestPass pass = iota
	momentsPass
	dotPass
	affinePass
	exponentialsPass
	softmaxGradPass
	logSoftmaxGradPass
	normalizePass
	normalizeSumsPass
	normalizeGradPass
	weightGradPass
	combinePass
	adamPass
	passCount
)

// passFunc takes any n > 0. Its totals may be only as precise as the elements.
type passFunc func(a, b, c, d ptr, n int, k *scalars) (x, y float64)

type scalars [8]float64

// accesses says whether a pass reads, writes or updates each operand.
var accesses = [passCount]string{
	largestPass: "r", momentsPass: "r", dotPass: "rr", affinePass: "wr", exponentialsPass: "wr",
	softmaxGradPass: "wrr", logSoftmaxGradPass: "wrr", normalizePass: "wrrr", normalizeSumsPass: "rrr",
	normalizeGradPass: "wrrr", weightGradPass: "uurr", combinePass: "wrr", adamPass: "uuur",
}

// run is contiguous floats. A result with no address is thrown away.
type run struct {
	data  ptr
	dtype device.DType
}

// runAt gives the elements of a contiguous array from the i-th on.
func runAt(a *device.Array, i int) run { return run{advance(a.Data, i, a.DType), a.DType} }

func (r run) from(i int) run { return run{advance(r.data, i, r.dtype), r.dtype} }

func (r run) get(i int) float64 {
	switch p := pointer(r.from(i).data); r.dtype {
	case device.Float32:
		return float64(*(*float32)(p))
	case device.Float64:
		return *(*float64)(p)
	case device.Float16:
		return float64(fromFloat16(*(*uint16)(p)))
	default:
		return float64(fromBFloat16(*(*uint16)(p)))
	}
}

func (r run) set(i int, x float64) {
	switch p := pointer(r.from(i).data); r.dtype {
	case device.Float32:
		*(*float32)(p) = float32(x)
	case device.Float64:
		*(*float64)(p) = x
	case device.Float16:
		*(*uint16)(p) = toFloat16(float32(x))
	default:
		*(*uint16)(p) = toBFloat16(float32(x))
	}
}

// sweeper makes passes over runs of n elements, on one thread.
type sweeper struct {
	*workspace
	kernels  *kernelSet
	computed device.DType
	n        int
}

func (d *Device) sweeper(w *workspace, t device.DType, n int) sweeper {
	return sweeper{w, d.kernels, computed(t), n}
}

// with sets the scalars of the passes that follow.
func (s *sweeper) with(k ...float64) *sweeper {
	for i, x := range k {
		s.scalars[i] = x
	}
	return s
}

// sweep goes a chunk at a time, so that half floats can be staged and totals stay accurate.
func (s *sweeper) sweep(p pass, runs ...run) (x, y float64) {
	var at operands
	direct := s.n <= chunk
	for i, r := range runs {
		if at[i] = r.data; r.data == 0 {
			at[i] = s.buffer(i)
		} else if r.dtype != s.computed {
			direct = false
		}
	}
	if direct {
		return s.kernels.passes[p][s.computed](at[0], at[1], at[2], at[3], s.n, &s.scalars)
	}
	for first := 0; first < s.n; first += chunk {
		moreX, moreY := s.sweepChunk(p, runs, first, min(chunk, s.n-first))
		switch {
		case p != largestPass:
			x, y = x+moreX, y+moreY
		case first == 0 || moreX > x:
			x = moreX
		}
	}
	return x, y
}

func (s *sweeper) sweepChunk(p pass, runs []run, first, n int) (x, y float64) {
	var at operands
	for i, r := range runs {
		switch at[i] = s.buffer(i); {
		case r.data == 0:
		case r.dtype == s.computed:
			at[i] = r.from(first).data
		case accesses[p][i] != 'w':
			s.apply(&s.kernels.convert[s.computed][r.dtype], operands{at[i], r.from(first).data}, n, false)
		}
	}
	x, y = s.kernels.passes[p][s.computed](at[0], at[1], at[2], at[3], n, &s.scalars)
	for i, r := range runs {
		if r.data != 0 && r.dtype != s.computed && accesses[p][i] != 'r' {
			s.apply(&s.kernels.convert[r.dtype][s.computed], operands{r.from(first).data, at[i]}, n, false)
		}
	}
	return x, y
}

// eachRow calls do for each row of a matrix shaped like a, with the index of its first element.
func (d *Device) eachRow(a *device.Array, do func(s *sweeper, row, at int)) {
	// A row takes several passes, each with a fixed cost.
	t, n := a.DType, a.Shape[1]
	inRanges(a.Shape[0], 4*(n+64), func(w *workspace, first, end int) {
		s := d.sweeper(w, t, n)
		for row := first; row < end; row++ {
			do(&s, row, row*n)
		}
	})
}
