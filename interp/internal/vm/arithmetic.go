package vm

import (
	"go/token"
	"reflect"
)

// Arithmetic that stands among ops is an op too, since handing it to yaegi and back would cost
// forty times as much.

type (
	integer interface {
		int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
	}
	float  interface{ float32 | float64 }
	number interface{ integer | float }
)

// A numeric makes the ops for one type of number. Each gives nil for what it cannot do.
type numeric struct {
	binary, compare func(op token.Token, dst, x, y Operand) Op
	convert         func(dst, x Operand) Op
}

func integers[T integer]() numeric { return numeric{integerOp[T], compareOp[T], convertFrom[T]} }
func floats[T float]() numeric     { return numeric{numberOp[T], compareOp[T], convertFrom[T]} }

var numerics = map[reflect.Kind]numeric{
	reflect.Int8: integers[int8](), reflect.Int16: integers[int16](), reflect.Int32: integers[int32](),
	reflect.Int64: integers[int64](), reflect.Int: integers[int64](),
	reflect.Uint8: integers[uint8](), reflect.Uint16: integers[uint16](), reflect.Uint32: integers[uint32](),
	reflect.Uint64: integers[uint64](), reflect.Uint: integers[uint64](), reflect.Uintptr: integers[uint64](),
	reflect.Float32: floats[float32](), reflect.Float64: floats[float64](),
}

// Arithmetic is dst = x op y, for integers and floats. It gives nil for a comparison or another type.
func Arithmetic(op token.Token, dst, x, y Operand) Op {
	if n, ok := numerics[x.Kind()]; ok {
		return n.binary(op, dst, x, y)
	}
	return nil
}

// ConvertNumber is dst = T(x), for integers and floats. It gives nil for another type.
func ConvertNumber(dst, x Operand) Op {
	if n, ok := numerics[x.Kind()]; ok {
		return n.convert(dst, x)
	}
	return nil
}

func numberOp[T number](op token.Token, dst, x, y Operand) Op {
	switch op {
	case token.ADD:
		return func(f *Frame) { *at[T](&dst, f) = *at[T](&x, f) + *at[T](&y, f) }
	case token.SUB:
		return func(f *Frame) { *at[T](&dst, f) = *at[T](&x, f) - *at[T](&y, f) }
	case token.MUL:
		return func(f *Frame) { *at[T](&dst, f) = *at[T](&x, f) * *at[T](&y, f) }
	case token.QUO:
		return func(f *Frame) { *at[T](&dst, f) = *at[T](&x, f) / *at[T](&y, f) }
	}
	return nil
}

func integerOp[T integer](op token.Token, dst, x, y Operand) Op {
	switch op {
	case token.REM:
		return func(f *Frame) { *at[T](&dst, f) = *at[T](&x, f) % *at[T](&y, f) }
	case token.AND:
		return func(f *Frame) { *at[T](&dst, f) = *at[T](&x, f) & *at[T](&y, f) }
	case token.OR:
		return func(f *Frame) { *at[T](&dst, f) = *at[T](&x, f) | *at[T](&y, f) }
	case token.XOR:
		return func(f *Frame) { *at[T](&dst, f) = *at[T](&x, f) ^ *at[T](&y, f) }
	case token.AND_NOT:
		return func(f *Frame) { *at[T](&dst, f) = *at[T](&x, f) &^ *at[T](&y, f) }
	case token.SHL:
		return func(f *Frame) { *at[T](&dst, f) = *at[T](&x, f) << y.count(f) }
	case token.SHR:
		return func(f *Frame) { *at[T](&dst, f) = *at[T](&x, f) >> y.count(f) }
	}
	return numberOp[T](op, dst, x, y)
}

// count gives the operand as the count of a shift.
func (o *Operand) count(f *Frame) uint {
	n := o.int(f)
	if n < 0 && !o.unsigned() {
		panic(ErrShift)
	}
	return uint(n)
}

func convertTo[From, To number](dst, x Operand) Op {
	return func(f *Frame) { *at[To](&dst, f) = To(*at[From](&x, f)) }
}

func convertFrom[T number](dst, x Operand) Op {
	switch dst.Kind() {
	case reflect.Int8:
		return convertTo[T, int8](dst, x)
	case reflect.Int16:
		return convertTo[T, int16](dst, x)
	case reflect.Int32:
		return convertTo[T, int32](dst, x)
	case reflect.Int64, reflect.Int:
		return convertTo[T, int64](dst, x)
	case reflect.Uint8:
		return convertTo[T, uint8](dst, x)
	case reflect.Uint16:
		return convertTo[T, uint16](dst, x)
	case reflect.Uint32:
		return convertTo[T, uint32](dst, x)
	case reflect.Uint64, reflect.Uint, reflect.Uintptr:
		return convertTo[T, uint64](dst, x)
	case reflect.Float32:
		return convertTo[T, float32](dst, x)
	case reflect.Float64:
		return convertTo[T, float64](dst, x)
	}
	return nil
}
