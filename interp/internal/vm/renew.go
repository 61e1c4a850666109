package vm

import (
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/gorepl/gorepl/interp/internal/rtype"
)

// RenewTypes gives the interface values that roots and the calls in progress can reach the newest
// forms of their types, after a cell has changed some methods. It is for use inside Parked.
//
// Without it a library would not see the new methods of a value that was boxed earlier, and would
// take it for unequal to one boxed now. What it cannot reach, such as a channel's buffer, is still
// right for assertions and comparisons in interpreted code.
func RenewTypes(roots []reflect.Value) {
	r := renewal{pending: roots, seen: map[visit]bool{}, relevant: map[reflect.Type]bool{}}
	for _, local := range Locals() {
		r.pending = append(r.pending, local.Value)
	}
	for len(r.pending) > 0 {
		v := r.pending[len(r.pending)-1]
		r.pending = r.pending[:len(r.pending)-1]
		r.renew(v.Type(), v.Addr().UnsafePointer())
	}
}

type renewal struct {
	pending  []reflect.Value // addressable
	seen     map[visit]bool
	relevant map[reflect.Type]bool
}

type visit struct {
	t reflect.Type
	p unsafe.Pointer
	n int
}

func (r *renewal) first(v visit) bool {
	if v.p == nil || r.seen[v] {
		return false
	}
	r.seen[v] = true
	return true
}

// renew does the variable of type t at p, and reports whether its own bytes or its boxes changed.
func (r *renewal) renew(t reflect.Type, p unsafe.Pointer) (changed bool) {
	if !r.matters(t) {
		return false
	}
	switch v := rtype.HeaderOf(t).At(p); t.Kind() {
	case reflect.Interface:
		boxed := (*rtype.Interface)(p)
		if changed = boxed.Renew(t); v.IsNil() {
			break
		} else if dynamic := v.Elem().Type(); rtype.HeaderOf(dynamic).Direct() {
			r.renew(dynamic, unsafe.Pointer(&boxed.Data))
		} else {
			changed = r.renew(dynamic, boxed.Data) || changed
		}
	case reflect.Struct:
		for field := range t.Fields() {
			changed = r.renew(field.Type, unsafe.Add(p, field.Offset)) || changed
		}
	case reflect.Array:
		for i := range t.Len() {
			changed = r.renew(t.Elem(), v.Index(i).Addr().UnsafePointer()) || changed
		}
	case reflect.Pointer:
		if r.first(visit{t, v.UnsafePointer(), 0}) {
			r.pending = append(r.pending, v.Elem())
		}
	case reflect.Slice:
		if r.first(visit{t, v.UnsafePointer(), v.Len()}) {
			for i := range v.Len() {
				r.pending = append(r.pending, v.Index(i))
			}
		}
	case reflect.Map:
		if r.first(visit{t, v.UnsafePointer(), 0}) {
			r.renewMap(v)
		}
	case reflect.Func:
		if r.first(visit{nil, *(*unsafe.Pointer)(p), 0}) {
			captures, _ := Captures(v)
			for _, c := range captures {
				r.pending = append(r.pending, c.Value)
			}
		}
	}
	return changed
}

func (r *renewal) renewMap(m reflect.Value) {
	for _, old := range m.MapKeys() {
		key, elem := reflect.New(m.Type().Key()).Elem(), reflect.New(m.Type().Elem()).Elem()
		if found := m.MapIndex(old); found.IsValid() { // else it is a NaN
			key.Set(old)
			elem.Set(found)
			keyChanged := r.renew(key.Type(), key.Addr().UnsafePointer())
			if r.renew(elem.Type(), elem.Addr().UnsafePointer()) || keyChanged {
				m.SetMapIndex(old, reflect.Value{})
				m.SetMapIndex(key, elem)
			}
		}
	}
}

// quiet lists the packages whose structs hold users' values, and have no goroutine that changes them.
var quiet = []string{"container/list", "container/ring", "errors", "fmt"}

// matters reports whether a value of type t can lead to an interface that it is safe to change.
func (r *renewal) matters(t reflect.Type) bool {
	known, ok := r.relevant[t]
	if ok {
		return known
	}
	r.relevant[t] = true // for a type that mentions itself
	switch t.Kind() {
	case reflect.Interface, reflect.Func:
		known = true
	case reflect.Map:
		known = r.matters(t.Key()) || r.matters(t.Elem())
	case reflect.Pointer, reflect.Slice, reflect.Array:
		known = r.matters(t.Elem())
	case reflect.Struct:
		safe := rtype.HeaderOf(t).Made() || t.Name() == "" || slices.Contains(quiet, t.PkgPath()) ||
			t.PkgPath() == "context" && strings.HasPrefix(t.Name(), "value")
		known = safe && slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return r.matters(f.Type) })
	}
	r.relevant[t] = known
	return known
}
