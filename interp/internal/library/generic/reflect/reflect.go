// Package reflect stands in for the generic members of the standard package.
package reflect

import "reflect"

// TypeFor describes T.
func TypeFor[T any]() reflect.Type {
	var pointer *T
	return reflect.TypeOf(pointer).Elem()
}

// TypeAssert is v.Interface().(T).
func TypeAssert[T any](v reflect.Value) (T, bool) {
	if !v.IsValid() {
		panic(&reflect.ValueError{Method: "reflect.TypeAssert", Kind: reflect.Invalid})
	}
	if !v.CanInterface() {
		panic("reflect.TypeAssert: cannot return value obtained from unexported field or method")
	}
	result, ok := v.Interface().(T)
	return result, ok
}
