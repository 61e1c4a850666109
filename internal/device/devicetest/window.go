package devicetest

import (
	"fmt"
	"math"

	"github.com/gorepl/gorepl/internal/device"
)

// sliding is a batch of images, and a window on them.
type sliding struct {
	shape  []int
	layout layout
	window device.Window
}

func (s *suite) slidings() []sliding {
	window := func(height, width, stride, padding int) device.Window {
		return device.Window{Height: height, Width: width, Stride: stride, Padding: padding}
	}
	if s.large {
		return []sliding{
			{[]int{5, 3, 22, 28}, contiguous, window(3, 3, 1, 1)},
			{[]int{9, 5, 30, 70}, contiguous, window(2, 2, 2, 0)},
			{[]int{1, 2, 2, 4201}, padded, window(1, 2, 2, 0)},
		}
	}
	return []sliding{
		{[]int{1, 1, 1, 1}, shifted, window(1, 1, 1, 0)},
		{[]int{2, 2, 4, 5}, contiguous, window(3, 3, 1, 1)},
		{[]int{1, 2, 3, 19}, padded, window(2, 3, 1, 1)},
		{[]int{2, 3, 6, 4}, contiguous, window(2, 2, 2, 0)},
		{[]int{1, 2, 5, 37}, shifted, window(2, 2, 2, 0)},
		{[]int{2, 1, 7, 8}, reversed, window(3, 2, 2, 2)},
		{[]int{2, 2, 8, 7}, sameBatch, window(2, 2, 3, 0)}, // with gaps between the windows
		{[]int{1, 1, 4, 3}, transposed, window(4, 3, 1, 3)},
	}
}

// unfolded gives the shape of Unfold's result, and for each of its elements the one in the images
// that it comes from, or -1.
func (c sliding) unfolded() (shape, sources []int) {
	w, height, width := c.window, c.shape[2], c.shape[3]
	down, across := w.Positions(height, width)
	for plane := range c.shape[0] * c.shape[1] {
		for tap := range w.Height * w.Width {
			for at := range down * across {
				y, x := at/across*w.Stride-w.Padding+tap/w.Width, at%across*w.Stride-w.Padding+tap%w.Width
				source := (plane*height+y)*width + x
				if y < 0 || y >= height || x < 0 || x >= width {
					source = -1
				}
				sources = append(sources, source)
			}
		}
	}
	return []int{c.shape[0], c.shape[1] * w.Height * w.Width, down * across}, sources
}

func checkUnfold(s *suite) {
	for _, t := range s.floats(device.Float32) {
		for _, c := range s.slidings() {
			s.begin(fmt.Sprint(t, c))
			shape, sources := c.unfolded()
			dst, src := s.dense(t, nil, shape...), s.array(t, c.shape, c.layout, s.mixed(t, 8))
			s.must(s.device.Unfold(dst.Array, src.Array, c.window))
			s.expect(dst, exactly, func(i int) value {
				if sources[i] < 0 {
					return value{}
				}
				return src.at(sources[i])
			})

			s.name += " Fold"
			images, columns := s.dense(t, nil, c.shape...), s.dense(t, s.summands(100), shape...)
			want := make([]float64, images.Size())
			for i, source := range sources {
				if source >= 0 {
					want[source] += columns.at(i).f
				}
			}
			s.must(s.device.Fold(images.Array, columns.Array, c.window))
			s.expect(images, equal, floatsOf(want))
		}
	}
}

func checkMaxPool(s *suite) {
	for _, t := range s.floats(device.Float32) {
		for _, c := range s.slidings() {
			c.window.Padding = 0
			s.begin(fmt.Sprint(t, c))
			down, across := c.window.Positions(c.shape[2], c.shape[3])
			shape, positions, taps := []int{c.shape[0], c.shape[1], down, across}, down*across, c.window.Height*c.window.Width
			mixed := s.mixed(t, 3)
			src := s.array(t, c.shape, c.layout, func(i int) value {
				if i >= 2*c.shape[3] {
					return mixed(i)
				}
				return value{f: []float64{math.Inf(-1), math.NaN()}[i%c.shape[3]/3%2]} // ties
			})
			_, sources := c.unfolded()
			source := func(i, tap int) int { return sources[(i/positions*taps+tap)*positions+i%positions] }
			picks := make([]int, len(sources)/taps)
			for i := range picks {
				for tap := range taps { // the last NaN, or else the first of the largest
					if x := src.at(source(i, tap)).f; x > src.at(source(i, picks[i])).f || math.IsNaN(x) {
						picks[i] = tap
					}
				}
			}
			pick := func(i int) value { return value{i: int64(picks[i])} }
			chosen := s.dense(device.Int32, nil, shape...)
			for _, chosen := range []device.Array{chosen.Array, {}} {
				dst := s.dense(t, nil, shape...)
				s.must(s.device.MaxPool(dst.Array, chosen, src.Array, c.window))
				s.expect(dst, equal, func(i int) value { return src.at(source(i, picks[i])) })
			}
			s.expect(chosen, exactly, pick)

			s.name += " gradient"
			dst, grad := s.dense(t, nil, c.shape...), s.dense(t, s.summands(20), shape...)
			want := make([]float64, dst.Size())
			for i, tap := range picks {
				want[source(i, tap)] += grad.at(i).f
			}
			s.must(s.device.MaxPoolGrad(dst.Array, grad.Array, s.dense(device.Int32, pick, shape...).Array, c.window))
			s.expect(dst, equal, floatsOf(want))
		}
	}
}
