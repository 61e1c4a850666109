package support

import (
	"reflect"
	"runtime"
	"sync/atomic"
	"unsafe"
	"weak"
)

func address(pointer any) unsafe.Pointer { return reflect.ValueOf(pointer).UnsafePointer() }

// typed gives p the pointer type t.
func typed(t reflect.Type, p unsafe.Pointer) any {
	return reflect.NewAt(t, unsafe.Pointer(&p)).Elem().Interface()
}

// LoadPointer atomically reads the *T that slot, a **T, points to.
func LoadPointer(slot any) any {
	return typed(reflect.TypeOf(slot).Elem(), atomic.LoadPointer((*unsafe.Pointer)(address(slot))))
}

// SwapPointer atomically writes value to *slot, and returns what was there.
func SwapPointer(slot, value any) any {
	return typed(reflect.TypeOf(value), atomic.SwapPointer((*unsafe.Pointer)(address(slot)), address(value)))
}

// CompareAndSwapPointer atomically writes value to *slot if that holds old.
func CompareAndSwapPointer(slot, old, value any) bool {
	return atomic.CompareAndSwapPointer((*unsafe.Pointer)(address(slot)), address(old), address(value))
}

// Weak is a weak pointer to any type: the runtime goes by the address alone.
type Weak struct{ pointer weak.Pointer[struct{}] }

// Weaken is weak.Make.
func Weaken(pointer any) Weak { return Weak{weak.Make((*struct{})(address(pointer)))} }

// Strengthen returns the target of w as a pointer of the same type as like.
func Strengthen(w Weak, like any) any {
	return typed(reflect.TypeOf(like), unsafe.Pointer(w.pointer.Value()))
}

// AddCleanup is runtime.AddCleanup. The cleanup has its argument bound already; arg points to that,
// so that the runtime can refuse one that would keep the object alive.
func AddCleanup(pointer any, cleanup func(), arg any) runtime.Cleanup {
	var held unsafe.Pointer
	if v := reflect.ValueOf(arg).Elem(); v.Kind() == reflect.Pointer || v.Kind() == reflect.UnsafePointer {
		held = v.UnsafePointer()
	}
	return runtime.AddCleanup((*struct{})(address(pointer)), func(unsafe.Pointer) { cleanup() }, held)
}
