package devicetest

import (
	"fmt"
	"math"

	"github.com/gorepl/gorepl/internal/device"
)

func (s *suite) lengths() []int {
	if s.large {
		return []int{70_001}
	}
	return []int{1, 6, 259}
}

func checkRamp(s *suite) {
	for _, t := range s.types(device.Float32, device.Int64) {
		for _, n := range s.lengths() {
			ramps := [][2]float64{{0, 0.75}}
			if t != device.Uint8 {
				ramps = append(ramps, [2]float64{5, -3})
			}
			if t == device.Float64 || t == device.Int64 {
				ramps = append(ramps, [2]float64{1 << 40, 1})
			}
			for _, r := range ramps {
				s.begin(fmt.Sprint(t, " ", n, r))
				dst := s.array(t, []int{n}, shifted, nil)
				s.must(s.device.Ramp(dst.Array, r[0], r[1]))
				s.expect(dst, exactly, func(i int) value { return value{f: r[0] + float64(i)*r[1]}.convert(device.Float64, t) })
			}
		}
	}
}

func checkRandom(s *suite) {
	for _, t := range s.types(device.Float32, device.Float64, device.Int64) {
		streams := []device.Random{{Distribution: device.Uniform}, {Distribution: device.Normal}}
		switch t {
		case device.Bool:
			continue
		case device.Int64:
			streams = []device.Random{
				{Distribution: device.Integer, Low: -5, Span: 11},
				{Distribution: device.Integer, Low: math.MinInt64, Span: math.MaxUint64},
			}
		case device.Int32, device.Uint8:
			streams = []device.Random{{Distribution: device.Integer, Low: 3, Span: 200}}
		default:
		}
		for _, r := range streams {
			for _, n := range s.lengths() {
				r.Seed, r.Counter = s.rand.Uint64(), 1<<32-3 // the counter carries into its second word
				s.begin(fmt.Sprintf("%v %d %+v", t, n, r))
				dst := s.array(t, []int{n}, shifted, nil)
				s.must(s.device.Random(dst.Array, r))
				s.expect(dst, exactly, func(i int) value {
					if r.Distribution == device.Integer {
						return value{i: r.IntegerAt(i)}
					}
					return value{f: r.FloatAt(t, i)}
				})
			}
		}
	}
}
