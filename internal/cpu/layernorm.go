package cpu

import (
	"math"

	"github.com/gorepl/gorepl/internal/device"
)

// LayerNorm normalizes each row of src, then scales and shifts it.
func (d *Device) LayerNorm(dst, mean, rstd, src, weight, bias device.Array, eps float64) error {
	if err := needFloat("LayerNorm", src.DType); err != nil {
		return err
	}
	each := 1 / float64(src.Shape[1])
	d.eachRow(&src, func(s *sweeper, row, at int) {
		// The second pass, round a rough mean, neither cancels nor keeps the first one's error.
		x, centre := runAt(&src, at), runAt(&mean, row)
		sum, _ := s.with(0).sweep(momentsPass, x)
		centre.set(0, sum*each)
		rough := centre.get(0)
		sum, squares := s.with(rough).sweep(momentsPass, x)
		miss := sum * each
		scale := 1 / math.Sqrt(max(squares*each-miss*miss, 0)+eps)
		centre.set(0, rough+miss)
		runAt(&rstd, row).set(0, scale)
		s.with(rough+miss, scale).sweep(normalizePass, runAt(&dst, at), x, runAt(&weight, 0), runAt(&bias, 0))
	})
	return nil
}

// LayerNormGrad sets the gradients of LayerNorm's inputs. They don't depend on the number of threads.
func (d *Device) LayerNormGrad(dst, dWeight, dBias, grad, src, mean, rstd, weight device.Array) error {
	if err := needFloat("LayerNormGrad", src.DType); err != nil {
		return err
	}
	n := src.Shape[1]
	each := 1 / float64(n)
	d.eachRow(&src, func(s *sweeper, row, at int) {
		g, x, w := runAt(&grad, at), runAt(&src, at), runAt(&weight, 0)
		centre, scale := runAt(&mean, row).get(0), runAt(&rstd, row).get(0)
		sum, product := s.with(centre, scale).sweep(normalizeSumsPass, g, x, w)
		s.with(centre, scale, sum*each, product*each).sweep(normalizeGradPass, runAt(&dst, at), g, x, w)
	})
	for left := 0; left < n; left += chunk / 2 {
		d.sumDownRows(runAt(&dWeight, left), runAt(&dBias, left), src.Shape[0], min(chunk/2, n-left), func(s *sweeper, first, second run, row int) {
			s.with(runAt(&mean, row).get(0), runAt(&rstd, row).get(0))
			s.sweep(weightGradPass, first, second, runAt(&grad, row*n+left), runAt(&src, row*n+left))
		})
	}
	return nil
}

// sumDownRows sets two runs, of at most half a chunk, to what addRow adds to them over all rows.
// It adds a few rows at a time in the computed type, and those sums in float64.
func (d *Device) sumDownRows(first, second run, rows, n int, addRow func(s *sweeper, first, second run, row int)) {
	const (
		few    = 32
		enough = 64 // segments for any number of threads
		room   = chunk * widest
	)
	t, addFew := computed(first.dtype), &d.kernels.addWidened
	if t == device.Float64 {
		addFew = &d.kernels.binary[device.Add][t]
	}
	segments := max(1, min(2*rows*n/pieceSize, rows/few, enough))
	scratch := takeScratch() // holds enough*room bytes
	defer scratch.release()
	parallel(segments, func(i int) {
		s := d.sweeper(takeWorkspace(), t, n)
		defer s.release()
		sums, recent := scratch.data+ptr(i*room), run{s.buffer(0), t}
		clear(view[float64](sums, 2*n))
		for top, end := i*rows/segments, (i+1)*rows/segments; top < end; top += few {
			clear(view[byte](recent.data, 2*n*t.Size()))
			for row := top; row < min(top+few, end); row++ {
				addRow(&s, recent, recent.from(n), row)
			}
			s.apply(addFew, operands{sums, sums, recent.data}, 2*n, false)
		}
	})
	w, total := takeWorkspace(), run{scratch.data, device.Float64}
	defer w.release()
	for i := 1; i < segments; i++ {
		w.apply(&d.kernels.binary[device.Add][total.dtype], operands{total.data, total.data, total.data + ptr(i*room)}, 2*n, false)
	}
	d.kernels.store(w, dense(first.data, first.dtype, n), total.dtype, total.data, 1, n)
	d.kernels.store(w, dense(second.data, second.dtype, n), total.dtype, total.from(n).data, 1, n)
}
