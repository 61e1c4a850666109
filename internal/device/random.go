package device

// Distribution is a kind of random number.
type Distribution uint8

// The distributions.
const (
	Uniform Distribution = iota // floats in [0, 1)
	Normal                      // floats with mean 0 and variance 1
	Integer                     // integers in [Low, Low+Span)
)

// Random names a stretch of the Philox 4x32-10 stream. An array of n elements uses at most n
// counters, starting at Counter.
type Random struct {
	Distribution Distribution
	Seed         uint64
	Counter      uint64
	Low          int64
	Span         uint64
}
