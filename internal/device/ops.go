package device

// UnaryOp is an element-wise operation on one array. Special values follow PyTorch, and half
// floats are computed in float32.
type UnaryOp uint8

// The operations on one array.
const (
	// For every type but Bool.
	Neg UnaryOp = iota
	Abs
	ReLU

	// For floats only.
	Sqrt
	Exp
	Log
	Log10
	Sin
	Cos
	Tanh
	Sigmoid
	GELU // the exact form, with erf
	Floor
	Round // ties go to even
	IsNaN
)

// BinaryOp is an element-wise operation on two arrays. Integers wrap round.
type BinaryOp uint8

// The operations on two arrays.
const (
	Add     BinaryOp = iota // "or" for Bool
	Sub                     // not for Bool
	Mul                     // "and" for Bool
	Div                     // for floats only
	Pow                     // not for Bool; an integer to a negative power is 0, but for bases 1 and -1
	Maximum                 // NaN wins
	Minimum                 // NaN wins
	Eq
	Ne
	Lt
	Le
	Gt
	Ge

	// The gradient of an activation's input, for floats only. a is that of its result.
	ReLUGrad    // b is the result: 0 where b <= 0, and else a
	TanhGrad    // b is the result: a * (1 - b*b)
	SigmoidGrad // b is the result: a * b * (1 - b)
	GELUGrad    // b is the input
)

// IsComparison reports whether op gives Bool.
func (op BinaryOp) IsComparison() bool { return op >= Eq && op <= Ge }

// ReduceOp is a way to combine many elements into one.
type ReduceOp uint8

// The reductions.
const (
	// Sum keeps a float type, and gives Int64 for the others. It is pairwise or in a wider type,
	// so that it stays accurate over 100 million float32 values.
	Sum ReduceOp = iota
	// Mean is for floats only. It divides before it rounds to a half float.
	Mean
	// Max and Min keep the type. NaN wins.
	Max
	Min
	// ArgMax and ArgMin reduce at most one axis, and give the Int64 index of the first best. NaN wins.
	ArgMax
	ArgMin
)
