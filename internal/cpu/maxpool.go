package cpu

import (
	"math"

	"github.com/gorepl/gorepl/internal/device"
)

// MaxPool sets dst to the largest element of each window, and chosen to where that is.
func (d *Device) MaxPool(dst, chosen, src device.Array, window device.Window) error {
	if err := needFloat("MaxPool", src.DType); err != nil {
		return err
	}
	s := slide(window, src)
	positions := s.down * s.across
	inRanges(s.planes(), 4*s.taps()*positions, func(_ *workspace, first, end int) {
		for i := first; i < end; i++ {
			plane := s.plane(i)
			for at := range positions {
				corner := plane.from(at/s.across*s.Stride, at%s.across*s.Stride)
				best, tap := math.Inf(-1), 0
				for k := range s.taps() {
					if x := (run{corner.data, src.DType}).get(k/s.Width*plane.row + k%s.Width*plane.col); x > best || isNaN(x) {
						best, tap = x, k
					}
				}
				runAt(&dst, i*positions).set(at, best)
				if chosen.Data != 0 {
					view[int32](advance(chosen.Data, i*positions, device.Int32), positions)[at] = int32(tap)
				}
			}
		}
	})
	return nil
}

// MaxPoolGrad adds each element of grad to the element of dst that its window chose.
func (d *Device) MaxPoolGrad(dst, grad, chosen device.Array, window device.Window) error {
	if err := needFloat("MaxPoolGrad", dst.DType); err != nil {
		return err
	}
	s := slide(window, dst)
	positions, offsets := s.down*s.across, make([]int, s.taps())
	for tap := range offsets {
		offsets[tap] = tap/s.Width*s.width + tap%s.Width
	}
	route := routeGradient[float32]
	if dst.DType == device.Float64 {
		route = routeGradient[float64]
	}
	d.sumIntoPlanes(s, 4*positions, func(w *workspace, sums grid, i int) {
		from := dense(runAt(&grad, i*positions).data, grad.DType, s.across)
		taps := view[int32](advance(chosen.Data, i*positions, device.Int32), positions)
		for y := range s.down {
			for x := 0; x < s.across; x += chunk {
				n := min(chunk, s.across-x)
				row := d.kernels.load(w, w.buffer(0), sums.dtype, from.from(y, x), 1, n)
				route(sums.from(y*s.Stride, x*s.Stride).data, row, taps[y*s.across+x:][:n], offsets, s.Stride)
			}
		}
	})
	return nil
}

// routeGradient does one row of windows, the first of which starts at dst.
func routeGradient[T float](dst, grad ptr, taps []int32, offsets []int, stride int) {
	for j, g := range view[T](grad, len(taps)) {
		*(*T)(pointer(dst + ptr((j*stride+offsets[taps[j]])*sizeOf[T]()))) += g
	}
}
