package kernel

import (
	"fmt"
	"path"
	"reflect"
	"strings"

	"github.com/gorepl/gorepl/interp"
	"github.com/gorepl/gorepl/kernel/symbols"
	"github.com/gorepl/gorepl/memview"
	"github.com/gorepl/gorepl/tensor"
)

func (s *Session) help(topics ...any) {
	var pages []string
	for _, topic := range topics {
		pages = append(pages, s.document(topic))
	}
	if len(topics) == 0 {
		pages = []string{s.overview()}
	}
	s.output().Show(Display{Text: strings.Join(pages, "\n\n")})
}

func (s *Session) overview() string {
	var page strings.Builder
	page.WriteString("Builtins:\n\n")
	for _, b := range s.builtins {
		fmt.Fprintf(&page, "    %-16s%s\n", b.name, b.summary)
	}
	page.WriteString("\nThe standard library and the packages tensor, cuda and memview need no import.\n")
	page.WriteString(`For more, try help(free), help(tensor.Zeros) or help("tensor.Tensor.MatMul").`)
	return page.String()
}

// document gives the documentation of a name, a function or a value's type.
func (s *Session) document(topic any) string {
	name, isName := topic.(string)
	if !isName {
		name = nameOf(topic)
	}
	for _, b := range s.builtins {
		if name == b.name || !isName && name != "" && (name == nameOf(b.function) || name == "gorepl."+b.name) {
			return fmt.Sprintf("func %s%s\n\n%s.\n\n%s", b.name, b.signature, b.summary, b.doc)
		}
	}
	for _, prefix := range []string{"", "tensor.", "tensor.Tensor."} {
		if page, ok := symbols.Doc(prefix + name); ok {
			return strings.TrimSpace(page)
		}
		if !isName {
			return fmt.Sprintf("%T", topic)
		}
	}
	return fmt.Sprintf("No documentation for %q. help() lists the builtins.", name)
}

// aliases gives the public names of types that are declared in internal packages.
var aliases = map[reflect.Type]string{
	reflect.TypeFor[tensor.DType]():  "tensor.DType",
	reflect.TypeFor[tensor.Device](): "tensor.Device",
	reflect.TypeFor[memview.Bytes](): "memview.Bytes",
}

// nameOf gives "tensor.Zeros" for a function, "tensor.Tensor.Add" for a method, and the name of the
// type of any other value.
func nameOf(v any) string {
	value := reflect.ValueOf(v)
	if !value.IsValid() {
		return ""
	}
	if alias, ok := aliases[value.Type()]; ok {
		return alias
	}
	if value.Kind() != reflect.Func {
		return strings.TrimLeft(value.Type().String(), "*")
	}
	// It is "example.com/tensor.(*Tensor).Add-fm" for a method value.
	full := interp.FuncName(value)
	return strings.NewReplacer("(", "", ")", "", "*", "", "-fm", "").Replace(path.Base(full))
}
