package device

import "strconv"

// DType is the type of a tensor's elements.
type DType uint8

// The element types. Float32 is the default, and a Bool is one byte that is 0 or 1.
const (
	Float32 DType = iota
	Float64
	Float16
	BFloat16
	Int32
	Int64
	Uint8
	Bool
)

// DTypes is the number of element types.
const DTypes = int(Bool) + 1

var dtypes = [DTypes]struct {
	name string
	size int
}{
	Float32: {"float32", 4}, Float64: {"float64", 8}, Float16: {"float16", 2}, BFloat16: {"bfloat16", 2},
	Int32: {"int32", 4}, Int64: {"int64", 8}, Uint8: {"uint8", 1}, Bool: {"bool", 1},
}

// String gives NumPy's name for the type.
func (t DType) String() string {
	if int(t) >= DTypes {
		return "DType(" + strconv.Itoa(int(t)) + ")"
	}
	return dtypes[t].name
}

// Size gives the bytes in one element.
func (t DType) Size() int { return dtypes[t].size }

// IsFloat reports whether t is one of the four floating-point types.
func (t DType) IsFloat() bool { return t <= BFloat16 }
