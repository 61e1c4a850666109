package device

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestPhiloxKnownAnswer(t *testing.T) {
	// The published test vector of Philox 4x32-10 for a zero key and counter.
	if got, want := Philox(0, 0), [4]uint32{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}; got != want {
		t.Errorf("got %x, want %x", got, want)
	}
}

func TestUniformStaysBelowOne(t *testing.T) {
	for dtype, want := range map[DType]float32{Float32: 1 - 0x1p-24, Float16: 1 - 0x1p-11, BFloat16: 1 - 0x1p-8} {
		if got := Uniform32(math.MaxUint32, dtype); got != want {
			t.Errorf("the largest %v is %v, want %v", dtype, got, want)
		}
	}
	if got := Uniform64(math.MaxUint64); got != 1-0x1p-53 {
		t.Errorf("the largest float64 is %v", got)
	}
}

func TestNormalIsBoxMuller(t *testing.T) {
	source := rand.New(rand.NewPCG(1, 2))
	for i := range 10000 {
		a, b := source.Uint64()>>(i%70), source.Uint64()&^3
		radius := math.Sqrt(-2 * math.Log(float64(a>>1|1)*0x1p-63))
		sin, cos := math.Sincos(float64(int64(b)) * 0x1p-63 * math.Pi / 4)
		if got := Normal64(a, b); !(math.Hypot(got[0]-radius*cos, got[1]-radius*sin) < 1e-14) {
			t.Fatalf("Normal64(%#x, %#x) = %v, want %v and %v", a, b, got, radius*cos, radius*sin)
		}
		radius = math.Sqrt(-2 * math.Log(float64(float32(a>>33|1))*0x1p-31))
		got := Normal32(uint32(a>>32), uint32(b>>32)&^3)
		if !(math.Hypot(float64(got[0])-radius*cos, float64(got[1])-radius*sin) < 3e-6) {
			t.Fatalf("Normal32 of the top of %#x and %#x = %v, want %v and %v", a, b, got, radius*cos, radius*sin)
		}
	}
}

// This is the Kolmogorov-Smirnov test, at a level of 0.001.
func TestDistributions(t *testing.T) {
	const n = 50000
	for distribution, below := range map[Distribution]func(float64) float64{
		Uniform: func(x float64) float64 { return x },
		Normal:  func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 },
	} {
		for _, dtype := range []DType{Float32, Float64} {
			xs := make([]float64, n)
			for i := range xs {
				xs[i] = Random{Distribution: distribution, Seed: 7}.FloatAt(dtype, i)
			}
			slices.Sort(xs)
			for i, x := range xs {
				if share := float64(i) / n; !(math.Abs(below(x)-share) < 1.95/math.Sqrt(n)) {
					t.Fatalf("distribution %d of %v has %v below %v, want %v", distribution, dtype, share, x, below(x))
				}
			}
		}
	}
}

func TestIntegerCoversItsRange(t *testing.T) {
	r := Random{Distribution: Integer, Low: -3, Span: 10}
	if low, middle, high := r.Integer(0), r.Integer(1<<63), r.Integer(math.MaxUint64); low != -3 || middle != 2 || high != 6 {
		t.Errorf("got %d, %d and %d, want -3, 2 and 6", low, middle, high)
	}
}
