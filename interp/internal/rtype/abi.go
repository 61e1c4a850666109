// Package rtype makes real runtime types for the types that users declare.
//
// Package reflect cannot make a named, recursive or interface type, or give one methods. This
// package can, so compiled libraries see users' values exactly as they would in a compiled program.
// All that gorepl's interpreter knows of the runtime's own data structures is here, and Check
// compares that knowledge with the runtime that it was linked with.
package rtype

import (
	"encoding/binary"
	"go/token"
	"reflect"
	"unsafe"
)

// Header is the start of every runtime type: internal/abi.Type. What follows depends on its kind.
type Header struct {
	size       uintptr
	ptrBytes   uintptr
	hash       uint32
	flags      uint8
	_, _       uint8 // alignments
	kind       uint8
	equal      func(x, y unsafe.Pointer) bool
	_          *byte // the collector's mask
	text       int32
	pointerOff int32
}

const (
	flagUncommon  = 1 << 0
	flagExtraStar = 1 << 1
	flagNamed     = 1 << 2
	flagDirect    = 1 << 5
)

// uncommon follows the part for the kind, in a type that has a name or methods.
type uncommon struct {
	pkgPath           int32
	methods, exported uint16
	methodsOffset     uint32
	_                 uint32
}

type method struct{ name, signature, viaInterface, direct int32 }

type structBody struct {
	pkgPath *byte
	fields  []structField
}

type structField struct {
	name   *byte
	typ    *Header
	offset uintptr
}

type interfaceBody struct {
	_       *byte // a package path, which each method's name carries here
	methods []interfaceMethod
}

type interfaceMethod struct{ name, signature int32 }

// itab is the first word of an interface value that has methods. One code address follows for each.
type itab struct {
	iface *Header
	typ   *Header
	_     uint32
	code  uintptr
}

// value is reflect.Value.
type value struct {
	typ   *Header
	data  unsafe.Pointer
	flags uintptr
}

const addressable = 1<<7 | 1<<8

// The runtime has promised to keep these, as many libraries link to them.

//go:linkname addReflectOff reflect.addReflectOff
func addReflectOff(p unsafe.Pointer) int32

//go:linkname getitab runtime.getitab
func getitab(iface, typ *Header, canFail bool) *itab

//go:linkname typedmemmove reflect.typedmemmove
//go:noescape
func typedmemmove(t *Header, dst, src unsafe.Pointer)

//go:linkname typedmemclr reflect.typedmemclr
//go:noescape
func typedmemclr(t *Header, p unsafe.Pointer)

//go:linkname newObject reflect.unsafe_New
func newObject(t *Header) unsafe.Pointer

//go:linkname newArray reflect.unsafe_NewArray
func newArray(t *Header, n int) unsafe.Pointer

// HeaderOf gives the runtime's form of t.
func HeaderOf(t reflect.Type) *Header { return (*Header)((*Interface)(unsafe.Pointer(&t)).Data) }

// Reflect gives reflect's form of h.
func (h *Header) Reflect() reflect.Type {
	return reflect.TypeOf(*(*any)(unsafe.Pointer(&Interface{Table: unsafe.Pointer(h)})))
}

// At gives the variable of type h at p. It is reflect.NewAt(h, p).Elem(), without the look-ups.
func (h *Header) At(p unsafe.Pointer) reflect.Value {
	return *(*reflect.Value)(unsafe.Pointer(&value{h, p, addressable | uintptr(h.Kind())}))
}

// Kind gives the kind of h.
func (h *Header) Kind() reflect.Kind { return reflect.Kind(h.kind & 31) }

// Direct reports whether an interface holds a value of type h itself, rather than a pointer to it.
func (h *Header) Direct() bool { return h.flags&flagDirect != 0 }

func (h *Header) body() unsafe.Pointer { return unsafe.Add(unsafe.Pointer(h), unsafe.Sizeof(*h)) }

// offsetOf registers p with the runtime, which keeps it for good and finds it again by the result.
func offsetOf[T any](p *T) int32 { return addReflectOff(unsafe.Pointer(p)) }

// encodeName gives a name in the runtime's encoding. pkgPath is for unexported methods.
func encodeName(name, tag, pkgPath string, embedded bool) *byte {
	const isExported, hasTag, hasPkgPath, isEmbedded = 1, 2, 4, 8
	b := append(binary.AppendUvarint([]byte{0}, uint64(len(name))), name...)
	if token.IsExported(name) {
		b[0] |= isExported
	}
	if embedded {
		b[0] |= isEmbedded
	}
	if tag != "" {
		b[0] |= hasTag
		b = append(binary.AppendUvarint(b, uint64(len(tag))), tag...)
	}
	if pkgPath != "" {
		b[0] |= hasPkgPath
		b = binary.NativeEndian.AppendUint32(b, uint32(nameOffset(pkgPath, "")))
	}
	return &b[0]
}

var nameOffsets = map[[2]string]int32{}

// nameOffset registers a name with the runtime, once. The caller holds building.
func nameOffset(name, pkgPath string) int32 {
	key := [2]string{name, pkgPath}
	if nameOffsets[key] == 0 {
		nameOffsets[key] = offsetOf(encodeName(name, "", pkgPath, false))
	}
	return nameOffsets[key]
}
