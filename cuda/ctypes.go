package cuda

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"

	"github.com/x448/float16"

	"github.com/gorepl/gorepl/tensor"
)

type numberKind int

const (
	signed numberKind = iota
	unsigned
	enumerated // signed or unsigned: the kernel's symbol doesn't say
	boolean
	floating
	brainFloating
)

// cType is a number of CUDA C, or a vector of them.
type cType struct {
	kind   numberKind
	size   int            // of one lane
	lanes  int            // 0 for a plain number
	dtypes []tensor.DType // of the tensors that a pointer to it takes
}

// cTypes is by name, as symbols spell it.
var cTypes = func() map[string]cType {
	all := map[string]cType{}
	add := func(name, vector string, kind numberKind, size int, dtypes ...tensor.DType) {
		all[name] = cType{kind: kind, size: size, dtypes: dtypes}
		for lanes := 1; lanes <= 4 && vector != ""; lanes++ {
			all[vector+strconv.Itoa(lanes)] = cType{kind, size, lanes, dtypes}
		}
	}
	add("float", "float", floating, 4, tensor.Float32)
	add("double", "double", floating, 8, tensor.Float64)
	add("__half", "__half", floating, 2, tensor.Float16)
	add("__nv_bfloat16", "__nv_bfloat16", brainFloating, 2, tensor.BFloat16)
	add("bool", "", boolean, 1, tensor.Bool)
	add("char", "", enumerated, 1, tensor.Uint8)
	add("signed char", "char", signed, 1, tensor.Uint8)
	add("unsigned char", "uchar", unsigned, 1, tensor.Uint8)
	add("short", "short", signed, 2)
	add("unsigned short", "ushort", unsigned, 2, tensor.Float16, tensor.BFloat16)
	add("int", "int", signed, 4, tensor.Int32)
	add("unsigned int", "uint", unsigned, 4, tensor.Int32)
	add("long", "long", signed, 8, tensor.Int64)
	add("unsigned long", "ulong", unsigned, 8, tensor.Int64)
	add("long long", "longlong", signed, 8, tensor.Int64)
	add("unsigned long long", "ulonglong", unsigned, 8, tensor.Int64)
	all["dim3"] = all["uint3"]
	return all
}()

func (c cType) alignment() int {
	if c.lanes == 2 || c.lanes == 4 {
		return min(c.size*c.lanes, 16)
	}
	return c.size
}

// append adds the Go number v to data as one lane of c, if it fits.
func (c cType) append(data []byte, v reflect.Value) ([]byte, error) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	var bits uint64
	fits := true
	switch {
	case !v.IsValid():
		return nil, errors.New("it needs a number, not nil")
	case v.Kind() == reflect.Bool && c.kind == boolean:
		if v.Bool() {
			bits = 1
		}
	case !v.CanInt() && !v.CanUint() && !v.CanFloat():
		return nil, fmt.Errorf("it needs a number, not %v", v.Type())
	case c.kind == floating || c.kind == brainFloating:
		bits, fits = c.floatBits(v)
	default:
		bits, fits = c.integerBits(v)
	}
	if !fits {
		return nil, fmt.Errorf("%v does not fit", v)
	}
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], bits)
	return append(data, word[:c.size]...), nil
}

// floatBits rounds. Only a finite number that would become infinite does not fit.
func (c cType) floatBits(v reflect.Value) (bits uint64, fits bool) {
	var x float64
	switch {
	case v.CanInt():
		x = float64(v.Int())
	case v.CanUint():
		x = float64(v.Uint())
	default:
		x = v.Float()
	}
	rounded := float32(x)
	single := math.Float32bits(rounded)
	switch {
	case c.size == 8:
		return math.Float64bits(x), true
	case c.size == 4:
		bits = uint64(single)
	case c.kind == floating:
		half := float16.Fromfloat32(rounded)
		bits, rounded = uint64(half.Bits()), half.Float32()
	case math.IsNaN(x):
		bits = 0x7fc0
	default:
		high := (single + 0x7fff + single>>16&1) >> 16 // to nearest, ties to even
		bits, rounded = uint64(high), math.Float32frombits(high<<16)
	}
	return bits, math.IsInf(x, 0) || !math.IsInf(float64(rounded), 0)
}

// integerBits takes a float only if it is whole.
func (c cType) integerBits(v reflect.Value) (bits uint64, fits bool) {
	var negative bool
	switch {
	case v.CanInt():
		bits, negative = uint64(v.Int()), v.Int() < 0
	case v.CanUint():
		bits = v.Uint()
	case v.Float() != math.Trunc(v.Float()) || v.Float() < -0x1p63 || v.Float() >= 0x1p64:
		return 0, false
	case v.Float() < 0:
		bits, negative = uint64(int64(v.Float())), true
	default:
		bits = uint64(v.Float())
	}
	width := 8 * c.size
	switch {
	case negative:
		return bits, (c.kind == signed || c.kind == enumerated) && int64(bits)>>(width-1) == -1
	case c.kind == boolean:
		width = 1
	case c.kind == signed:
		width--
	}
	return bits, bits>>width == 0
}
