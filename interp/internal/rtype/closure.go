package rtype

import (
	"reflect"
	"unsafe"
)

// FuncPointer gives the word that a variable holding the function f has in it.
func FuncPointer(f reflect.Value) unsafe.Pointer {
	x := f.Interface()
	return (*Interface)(unsafe.Pointer(&x)).Data
}

// An Implementation is what reflect.MakeFunc takes.
type Implementation = func([]reflect.Value) []reflect.Value

// madeFunc is what a func value from reflect.MakeFunc points to.
type madeFunc struct {
	code           uintptr
	_, _, _        uintptr
	_              *Header
	implementation *methodValue
}

// methodValue is what the func value x.m points to, when x is a pointer.
type methodValue struct {
	code     uintptr
	receiver unsafe.Pointer
}

var madeFuncCode = (*madeFunc)(FuncPointer(reflect.MakeFunc(reflect.TypeFor[func()](), nil))).code

// MethodCode identifies the method of the method value m, for Receiver.
func MethodCode(m Implementation) uintptr { return **(**uintptr)(unsafe.Pointer(&m)) }

// Receiver gives x if the func value f is reflect.MakeFunc(t, x.m), for the m that code
// identifies, and otherwise nil.
func Receiver(f unsafe.Pointer, code uintptr) unsafe.Pointer {
	if f == nil || *(*uintptr)(f) != madeFuncCode {
		return nil
	}
	if m := (*madeFunc)(f).implementation; m != nil && m.code == code {
		return m.receiver
	}
	return nil
}
