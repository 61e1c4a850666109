package devicetest

import (
	"cmp"
	"math"
	"math/big"

	"github.com/gorepl/gorepl/internal/device"
)

// nearly allows for the maths libraries of GPUs, and for Go's own error in float64.
var nearly = tolerance{ulps: 4}

type unary struct {
	name      string
	tolerance tolerance
	float     func(float64) float64
	integer   func(int64) int64
}

var unaries = [...]unary{
	device.Neg:   {"Neg", exactly, func(x float64) float64 { return -x }, func(x int64) int64 { return -x }},
	device.Abs:   {"Abs", exactly, math.Abs, func(x int64) int64 { return max(x, -x) }},
	device.ReLU:  {"ReLU", equal, func(x float64) float64 { return max(x, 0) }, func(x int64) int64 { return max(x, 0) }},
	device.Sqrt:  {"Sqrt", exactly, math.Sqrt, nil},
	device.Exp:   {"Exp", nearly, math.Exp, nil},
	device.Log:   {"Log", nearly, log, nil},
	device.Log10: {"Log10", nearly, func(x float64) float64 { return log(x) / math.Ln10 }, nil},
	device.Sin:   {"Sin", tolerance{ulps: 4, absolute: 1e-7}, math.Sin, nil},
	device.Cos:   {"Cos", tolerance{ulps: 4, absolute: 1e-7}, math.Cos, nil},
	device.Tanh:  {"Tanh", nearly, math.Tanh, nil},
	// PyTorch's own formulas for these two lose the far negative tail.
	device.Sigmoid: {"Sigmoid", tolerance{ulps: 4, absolute: 1e-38}, func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }, nil},
	device.GELU:    {"GELU", tolerance{ulps: 4, absolute: 5e-7}, func(x float64) float64 { return x / 2 * math.Erfc(-x/math.Sqrt2) }, nil},
	device.Floor:   {"Floor", exactly, math.Floor, nil},
	device.Round:   {"Round", exactly, math.RoundToEven, nil},
	device.IsNaN:   {"IsNaN", exactly, nil, nil},
}

func (u unary) apply(t device.DType, x value) value {
	switch {
	case !t.IsFloat():
		return value{i: u.integer(x.i)}
	case u.float == nil:
		return truth(math.IsNaN(x.f))
	}
	return value{f: u.float(x.f)}
}

// log avoids subnormal numbers, for which math.Log is wrong on amd64.
func log(x float64) float64 {
	if x < 1e-300 {
		return math.Log(x*1e100) - 100*math.Ln10
	}
	return math.Log(x)
}

type binaryOp struct {
	name      string
	tolerance tolerance
	float     func(x, y float64) float64
	integer   func(x, y int64) int64
	holds     func(order int) bool // for a comparison
}

var binaries = [...]binaryOp{
	device.Add:     {"Add", exactly, func(x, y float64) float64 { return x + y }, func(x, y int64) int64 { return x + y }, nil},
	device.Sub:     {"Sub", exactly, func(x, y float64) float64 { return x - y }, func(x, y int64) int64 { return x - y }, nil},
	device.Mul:     {"Mul", exactly, func(x, y float64) float64 { return x * y }, func(x, y int64) int64 { return x * y }, nil},
	device.Div:     {"Div", exactly, func(x, y float64) float64 { return x / y }, nil, nil},
	device.Pow:     {"Pow", nearly, pow, integerPower, nil},
	device.Maximum: {"Maximum", equal, func(x, y float64) float64 { return max(x, y) }, func(x, y int64) int64 { return max(x, y) }, nil},
	device.Minimum: {"Minimum", equal, func(x, y float64) float64 { return min(x, y) }, func(x, y int64) int64 { return min(x, y) }, nil},
	device.Eq:      {name: "Eq", holds: func(order int) bool { return order == 0 }},
	device.Ne:      {name: "Ne", holds: func(order int) bool { return order != 0 }},
	device.Lt:      {name: "Lt", holds: func(order int) bool { return order < 0 }},
	device.Le:      {name: "Le", holds: func(order int) bool { return order <= 0 }},
	device.Gt:      {name: "Gt", holds: func(order int) bool { return order > 0 }},
	device.Ge:      {name: "Ge", holds: func(order int) bool { return order >= 0 }},
}

func (b *binaryOp) apply(t device.DType, x, y value) value {
	switch {
	case b.holds != nil && (math.IsNaN(x.f) || math.IsNaN(y.f)):
		return truth(b.name == "Ne")
	case b.holds != nil:
		return truth(b.holds(compare(x, y)))
	case t.IsFloat():
		return value{f: b.float(x.f, y.f)}
	}
	return value{i: b.integer(x.i, y.i)}
}

// pow avoids subnormal numbers, as log does.
func pow(x, y float64) float64 {
	if x > 0 && x < 1e-308 && math.Abs(y) < 1 {
		return math.Pow(x*0x1p52, y) * math.Pow(0x1p-52, y)
	}
	return math.Pow(x, y)
}

func integerPower(x, y int64) int64 {
	if y < 0 && x != 1 && x != -1 {
		return 0
	}
	modulus := new(big.Int).Lsh(big.NewInt(1), 64)
	return int64(new(big.Int).Exp(new(big.Int).SetUint64(uint64(x)), new(big.Int).Abs(big.NewInt(y)), modulus).Uint64())
}

// compare orders values of one type, with NaN as the largest.
func compare(x, y value) int {
	return cmp.Or(cmp.Compare(-y.f, -x.f), cmp.Compare(x.i, y.i))
}
