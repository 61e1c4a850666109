package kernel

import (
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
)

// A value is shown as fmt prints it, unless it is so large that it would flood the screen, or so deep
// that it may contain itself, which fmt would follow until the process died.
const (
	maxElements = 10_000
	maxDepth    = 100
	maxText     = 1 << 20
	// An abridged value keeps this many elements of each part, down to this depth.
	abridgedElements = 10
	abridgedDepth    = 3
)

// joinResults makes one result of the values of a final expression. Several are shown as text alone.
func joinResults(values []Display) Display {
	if len(values) == 1 {
		result := values[0]
		result.Result = true
		return result
	}
	var lines []string
	for _, value := range values {
		lines = append(lines, value.Text)
	}
	return Display{Text: strings.Join(lines, "\n"), Result: true}
}

func formatValue(v any) string {
	value := reflect.ValueOf(v)
	prefix := ""
	// fmt follows a pointer only at the top.
	if value.Kind() == reflect.Pointer && !printsItself(value) && isComposite(value.Elem()) {
		value, prefix = value.Elem(), "&"
	}
	var text string
	if budget := maxElements; fits(value, &budget, maxDepth) {
		text = fmt.Sprint(v)
	} else {
		text = prefix + abridge(value, abridgedDepth)
	}
	if len(text) > maxText {
		return fmt.Sprintf("%s… %d more bytes", strings.ToValidUTF8(text[:maxText], ""), len(text)-maxText)
	}
	return text
}

func printsItself(v reflect.Value) bool {
	return v.CanInterface() && slices.ContainsFunc(printers, v.Type().Implements)
}

var printers = []reflect.Type{reflect.TypeFor[fmt.Stringer](), reflect.TypeFor[error](), reflect.TypeFor[fmt.Formatter]()}

func isComposite(v reflect.Value) bool {
	return slices.Contains([]reflect.Kind{reflect.Slice, reflect.Array, reflect.Map, reflect.Struct}, v.Kind())
}

// elements gives what a composite holds, each with its key if it is a map.
func elements(v reflect.Value) iter.Seq2[reflect.Value, reflect.Value] {
	if v.Kind() == reflect.Map {
		return v.Seq2()
	}
	at := v.Index
	if v.Kind() == reflect.Struct {
		at = v.Field
	}
	return func(yield func(key, element reflect.Value) bool) {
		for i := range length(v) {
			if !yield(reflect.Value{}, at(i)) {
				return
			}
		}
	}
}

func length(v reflect.Value) int {
	if v.Kind() == reflect.Struct {
		return v.NumField()
	}
	return v.Len()
}

// opened gives the value in an interface, and whether fmt would print its elements.
func opened(v reflect.Value) (reflect.Value, bool) {
	if v.Kind() == reflect.Interface && !v.IsNil() {
		v = v.Elem()
	}
	return v, isComposite(v) && !printsItself(v)
}

func fits(v reflect.Value, budget *int, depth int) bool {
	v, composite := opened(v)
	if !composite {
		return true
	}
	if *budget -= length(v); *budget < 0 || depth == 0 {
		return false
	}
	for _, element := range elements(v) {
		if !fits(element, budget, depth-1) {
			return false
		}
	}
	return true
}

func abridge(v reflect.Value, depth int) string {
	v, composite := opened(v)
	switch {
	case !composite && v.Kind() == reflect.Pointer && !v.IsNil() && !printsItself(v):
		return fmt.Sprintf("%#x", v.Pointer())
	case !composite:
		return fmt.Sprint(v)
	case depth == 0:
		return "…"
	}
	var parts []string
	for key, element := range elements(v) {
		if len(parts) == abridgedElements {
			parts = append(parts, fmt.Sprintf("… %d more", length(v)-len(parts)))
			break
		}
		part := abridge(element, depth-1)
		if key.IsValid() {
			part = abridge(key, depth-1) + ":" + part
		}
		parts = append(parts, part)
	}
	switch text := strings.Join(parts, " "); v.Kind() {
	case reflect.Map:
		return "map[" + text + "]"
	case reflect.Struct:
		return "{" + text + "}"
	default:
		return "[" + text + "]"
	}
}
