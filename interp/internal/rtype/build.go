package rtype

import (
	"cmp"
	"reflect"
	"slices"
	"sync"
	"unsafe"
	"weak"
)

// A builder makes the runtime types for one Type and all that it mentions. What reflect can make,
// reflect makes, so that it is identical to the compiled type. The rest start as shells that have
// the right layout, and are filled in afterwards: that is how a type can mention itself.
type builder struct {
	made, unfilled []*Type
}

// complete gives t's runtime type, making it if need be. The caller holds building.
func (t *Type) complete() *Header {
	var b builder
	h := b.header(t)
	for i := 0; i < len(b.unfilled); i++ {
		b.fill(b.unfilled[i])
	}
	for _, done := range b.made {
		done.current.Store(done.built)
	}
	return h
}

func (b *builder) header(t *Type) *Header {
	if t.built != nil {
		return t.built
	}
	switch {
	case t.Compiled != nil:
		t.built = HeaderOf(t.Compiled)
	case t.Named, t.Kind == reflect.Interface, slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Embedded }):
		t.built = newShell(t)
		b.unfilled = append(b.unfilled, t)
	default:
		t.built = HeaderOf(b.compose(t))
	}
	b.made = append(b.made, t)
	return t.built
}

// part gives the runtime type of something that user is made of.
func (b *builder) part(user, t *Type) reflect.Type {
	if t.Compiled == nil {
		t.users = append(t.users, weak.Make(user))
	}
	return b.header(t).Reflect()
}

func (b *builder) parts(user *Type, list []*Type) (types []reflect.Type) {
	for _, t := range list {
		types = append(types, b.part(user, t))
	}
	return types
}

// compose has reflect make the underlying type of t.
func (b *builder) compose(t *Type) reflect.Type {
	switch t.Kind {
	case reflect.Pointer:
		return reflect.PointerTo(b.part(t, t.Elem))
	case reflect.Slice:
		return reflect.SliceOf(b.part(t, t.Elem))
	case reflect.Array:
		return reflect.ArrayOf(t.Len, b.part(t, t.Elem))
	case reflect.Map:
		return reflect.MapOf(b.part(t, t.Key), b.part(t, t.Elem))
	case reflect.Chan:
		return reflect.ChanOf(t.Dir, b.part(t, t.Elem))
	case reflect.Func:
		return reflect.FuncOf(b.parts(t, t.In), b.parts(t, t.Out), t.Variadic)
	case reflect.Struct:
		fields := make([]reflect.StructField, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = reflect.StructField{Name: f.Name, PkgPath: f.PkgPath, Tag: reflect.StructTag(f.Tag), Type: b.part(t, f.Type)}
		}
		return reflect.StructOf(fields)
	}
	return t.Layout.Type
}

// bodySizes has the size of what comes between a Header and its uncommon part.
var bodySizes = map[reflect.Kind]uintptr{
	reflect.Array: 24, reflect.Chan: 16, reflect.Func: 8, reflect.Interface: 32,
	reflect.Map: mapBodySize(), reflect.Pointer: 8, reflect.Slice: 8, reflect.Struct: 32,
}

func (h *Header) uncommon() *uncommon { return (*uncommon)(unsafe.Add(h.body(), bodySizes[h.Kind()])) }

// afterUncommon is where a function type lists its parameters and results.
func (h *Header) afterUncommon() unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(h.uncommon()), unsafe.Sizeof(uncommon{}))
}

func (h *Header) copyBody(from *Header) {
	n := bodySizes[h.Kind()]
	copy(unsafe.Slice((*byte)(h.body()), n), unsafe.Slice((*byte)(from.body()), n))
}

var (
	shells uint32
	made   sync.Map // each *Header that allocate has made, to what it points to that nothing else keeps
)

// Made reports whether this package made h, rather than the compiler or reflect.
func (h *Header) Made() bool {
	_, ok := made.Load(h)
	return ok
}

// allocate makes a type that has room for its methods. The collector doesn't look inside one, so
// whatever it points to must be kept for good too.
func allocate(like *Header, kind reflect.Kind, text, pkgPath string, params, methods int) *Header {
	const word = unsafe.Sizeof(uintptr(0))
	offset := unsafe.Sizeof(uncommon{}) + word*uintptr(params)
	size := unsafe.Sizeof(Header{}) + bodySizes[kind] + offset + unsafe.Sizeof(method{})*uintptr(methods)
	h := (*Header)(unsafe.Pointer(&make([]uintptr, size/word+1)[0]))
	made.Store(h, true) // which also keeps it for good
	shells++
	*h = *like
	h.kind, h.hash, h.text, h.pointerOff = uint8(kind), shells*2654435761, nameOffset(text, ""), 0
	h.flags = h.flags&^(flagExtraStar|flagNamed) | flagUncommon
	*h.uncommon() = uncommon{pkgPath: nameOffset(pkgPath, ""), methodsOffset: uint32(offset)}
	return h
}

func newShell(t *Type) *Header {
	h := allocate(t.Layout.Header, t.Kind, t.Text, t.PkgPath, len(t.In)+len(t.Out), len(t.methods))
	if t.Named {
		h.flags |= flagNamed
	}
	if !t.Comparable {
		h.equal = nil
	}
	if t.Kind == reflect.Struct || t.Kind == reflect.Array {
		h.copyBody(t.Layout.Header) // reflect looks inside the key of a map
	}
	if len(t.pointerMethods) > 0 {
		pointer := allocate(Pointer.Header, reflect.Pointer, "*"+t.Text, t.PkgPath, 0, len(t.pointerMethods))
		*(**Header)(pointer.body()) = h
		h.pointerOff = offsetOf(pointer)
	}
	return h
}

func (b *builder) fill(t *Type) {
	h := t.built
	switch {
	case t.Like != nil:
		h.copyBody(HeaderOf(t.Like))
	case t.Kind == reflect.Struct:
		b.fillStruct(t, (*structBody)(h.body()))
	case t.Kind == reflect.Interface:
		methods := make([]interfaceMethod, len(t.Requires))
		for i, m := range t.Requires {
			methods[i].name, methods[i].signature = b.nameAndSignature(t, m)
		}
		made.Store(h, methods)
		(*interfaceBody)(h.body()).methods = methods
	default:
		h.copyBody(HeaderOf(b.compose(t)))
		for i, p := range b.parts(t, slices.Concat(t.In, t.Out)) {
			unsafe.Slice((**Header)(h.afterUncommon()), i+1)[i] = HeaderOf(p)
		}
	}
	b.fillMethods(t, h, t.methods)
	if len(t.pointerMethods) > 0 {
		b.fillMethods(t, HeaderOf(reflect.PointerTo(h.Reflect())), t.pointerMethods)
	}
}

func (b *builder) fillStruct(t *Type, body *structBody) {
	fields := slices.Clone(body.fields)
	for i, f := range t.Fields {
		fields[i].name, fields[i].typ = encodeName(f.Name, f.Tag, "", f.Embedded), HeaderOf(b.part(t, f.Type))
		if f.PkgPath != "" && body.pkgPath == nil {
			body.pkgPath = encodeName(f.PkgPath, "", "", false)
		}
	}
	body.fields = fields
	made.Store(t.built, *body)
}

func (b *builder) nameAndSignature(t *Type, m Method) (name, signature int32) {
	return nameOffset(m.Name, m.PkgPath), offsetOf(HeaderOf(b.part(t, m.Signature)))
}

func (b *builder) fillMethods(t *Type, h *Header, methods []Method) {
	u := h.uncommon()
	for i, m := range methods {
		entry := (*method)(unsafe.Add(unsafe.Pointer(u), uintptr(u.methodsOffset)+uintptr(i)*unsafe.Sizeof(method{})))
		entry.name, entry.signature = b.nameAndSignature(t, m)
		entry.viaInterface = addReflectOff(stubFor(Target{m.Body, !h.Direct()}))
		entry.direct = addReflectOff(stubFor(Target{m.Body, false}))
		if u.methods++; m.PkgPath == "" {
			u.exported++
		}
	}
}

// sortedMethods gives the runtime's order: the exported ones first, each part by name.
func sortedMethods(methods []Method) []Method {
	return slices.SortedFunc(slices.Values(methods), func(a, b Method) int {
		return cmp.Or(cmp.Compare(min(len(a.PkgPath), 1), min(len(b.PkgPath), 1)),
			cmp.Compare(a.Name, b.Name), cmp.Compare(a.PkgPath, b.PkgPath))
	})
}
