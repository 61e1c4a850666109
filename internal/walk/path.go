package walk

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Path is the way from a root to a value. It is spelled out only on demand, and it keeps map keys
// alive, so a report must keep its text instead.
type Path struct {
	parent *Path
	// The last step is a field or the root's name, else a key, else an index.
	name  string
	key   reflect.Value
	index int
}

// String gives the path as Go would write it, such as `model.Layers[1].Weight` or `cache["val"]`.
func (p *Path) String() string {
	var steps []string
	for ; p.parent != nil; p = p.parent {
		switch {
		case p.name != "":
			steps = append(steps, "."+p.name)
		case p.key.IsValid():
			steps = append(steps, "["+formatKey(p.key)+"]")
		default:
			steps = append(steps, fmt.Sprintf("[%d]", p.index))
		}
	}
	slices.Reverse(steps)
	return strings.TrimPrefix(p.name+strings.Join(steps, ""), ".")
}

// formatKey spells a map's key without calling its methods or following its pointers.
func formatKey(key reflect.Value) string {
	switch key.Kind() {
	case reflect.Invalid:
		return "nil"
	case reflect.Interface:
		return formatKey(key.Elem())
	case reflect.String:
		return fmt.Sprintf("%q", key.String())
	case reflect.Bool:
		return fmt.Sprint(key.Bool())
	case reflect.Pointer, reflect.Chan, reflect.UnsafePointer:
		return fmt.Sprintf("%#x", key.Pointer())
	case reflect.Struct:
		return formatParts(key.NumField(), key.Field)
	case reflect.Array:
		return formatParts(key.Len(), key.Index)
	}
	switch {
	case key.CanInt():
		return fmt.Sprint(key.Int())
	case key.CanUint():
		return fmt.Sprint(key.Uint())
	case key.CanFloat():
		return fmt.Sprint(key.Float())
	}
	return fmt.Sprint(key.Complex())
}

func formatParts(n int, part func(int) reflect.Value) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = formatKey(part(i))
	}
	return fmt.Sprint(parts)
}
