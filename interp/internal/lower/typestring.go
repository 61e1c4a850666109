package lower

import (
	"fmt"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/gorepl/gorepl/interp/internal/source"
)

// typeString spells t as the runtime does, but for what marks a local type.
func typeString(t types.Type) string { return speller{}.spell(t) }

// A speller qualifies names by their package's name or, inside type arguments, by its path.
type speller struct {
	byPath bool
	locals *localTypes // may be nil
}

func (s speller) qualify(pkg *types.Package, name string) string {
	switch name = source.Unmangle(name); {
	case pkg == nil:
		return name
	case s.byPath:
		return pkg.Path() + "." + name
	}
	return pkg.Name() + "." + name
}

func (s speller) spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		if t.Kind() == types.UnsafePointer {
			return "unsafe.Pointer"
		}
		return types.Typ[t.Kind()].Name()
	case *types.Named:
		return s.named(t)
	case *types.Pointer:
		return "*" + s.spell(t.Elem())
	case *types.Slice:
		return "[]" + s.spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), s.spell(t.Elem()))
	case *types.Map:
		return "map[" + s.spell(t.Key()) + "]" + s.spell(t.Elem())
	case *types.Chan:
		elem := s.spell(t.Elem())
		if t.Dir() == types.SendRecv && strings.HasPrefix(elem, "<-") {
			elem = "(" + elem + ")"
		}
		return [...]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}[t.Dir()] + elem
	case *types.Signature:
		return "func" + s.signature(t)
	case *types.Struct:
		return braces("struct", s.fields(t))
	case *types.Interface:
		var methods []string
		for m := range t.Methods() {
			name := m.Name()
			if !m.Exported() {
				name = s.qualify(m.Pkg(), name)
			}
			methods = append(methods, name+s.signature(m.Signature()))
		}
		return braces("interface", methods)
	}
	return t.String()
}

func (s speller) named(t *types.Named) string {
	var groups []string
	addGroup := func(args []types.Type) {
		var texts []string
		for _, arg := range args {
			texts = append(texts, speller{true, s.locals}.spell(arg))
		}
		if texts != nil {
			groups = append(groups, strings.Join(texts, ","))
		}
	}
	if s.locals != nil {
		addGroup(s.locals.outer[t.Obj()])
	}
	addGroup(slices.Collect(t.TypeArgs().Types()))
	name := s.qualify(t.Obj().Pkg(), t.Obj().Name())
	if groups != nil {
		name += "[" + strings.Join(groups, ";") + "]"
	}
	if s.byPath && s.locals != nil && s.locals.number(t.Obj()) > 0 {
		name += "·" + strconv.Itoa(s.locals.number(t.Obj()))
	}
	return name
}

func (s speller) fields(t *types.Struct) (list []string) {
	for i := range t.NumFields() {
		f := t.Field(i)
		text := s.spell(f.Type())
		if !f.Embedded() && !f.Exported() && s.byPath {
			text = s.qualify(f.Pkg(), f.Name()) + " " + text
		} else if !f.Embedded() {
			text = f.Name() + " " + text
		}
		if t.Tag(i) != "" {
			text += " " + strconv.Quote(t.Tag(i))
		}
		list = append(list, text)
	}
	return list
}

func (s speller) signature(t *types.Signature) string {
	list := func(tuple *types.Tuple) (texts []string) {
		for v := range tuple.Variables() {
			texts = append(texts, s.spell(v.Type()))
		}
		return texts
	}
	in, out := list(t.Params()), list(t.Results())
	if t.Variadic() {
		in[len(in)-1] = "..." + strings.TrimPrefix(in[len(in)-1], "[]")
	}
	text := "(" + strings.Join(in, ", ") + ")"
	if len(out) == 1 {
		return text + " " + out[0]
	} else if len(out) > 1 {
		return text + " (" + strings.Join(out, ", ") + ")"
	}
	return text
}

func braces(keyword string, items []string) string {
	if len(items) == 0 {
		return keyword + " {}"
	}
	return keyword + " { " + strings.Join(items, "; ") + " }"
}
