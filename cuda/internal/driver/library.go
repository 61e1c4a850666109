package driver

import (
	"fmt"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// entry is one function of libcuda.
type entry struct {
	name    string
	address uintptr
}

// library is the purego binding. Every argument is an integer or a pointer, so each takes one word.
type library struct {
	count int

	driverGetVersion, getErrorName, getErrorString, init entry
	deviceGetCount, deviceGet, deviceGetName             entry
	deviceGetAttribute, primaryCtxRetain                 entry
	primaryCtxRelease, ctxSetCurrent                     entry
	streamCreate, streamSynchronize                      entry
	memAlloc, memFree, memGetInfo                        entry
	memcpyHtoDAsync, memcpyDtoHAsync                     entry
	moduleLoadData, moduleGetFunction, launchKernel      entry
}

// symbols has the names that cuda.h's macros give. The names without _v2 resolve too, but to calls
// with 32-bit sizes.
func (l *library) symbols() map[string]*entry {
	return map[string]*entry{
		"cuDriverGetVersion":           &l.driverGetVersion,
		"cuGetErrorName":               &l.getErrorName,
		"cuGetErrorString":             &l.getErrorString,
		"cuInit":                       &l.init,
		"cuDeviceGetCount":             &l.deviceGetCount,
		"cuDeviceGet":                  &l.deviceGet,
		"cuDeviceGetName":              &l.deviceGetName,
		"cuDeviceGetAttribute":         &l.deviceGetAttribute,
		"cuDevicePrimaryCtxRetain":     &l.primaryCtxRetain,
		"cuDevicePrimaryCtxRelease_v2": &l.primaryCtxRelease,
		"cuCtxSetCurrent":              &l.ctxSetCurrent,
		"cuStreamCreate":               &l.streamCreate,
		"cuStreamSynchronize":          &l.streamSynchronize,
		"cuMemAlloc_v2":                &l.memAlloc,
		"cuMemFree_v2":                 &l.memFree,
		"cuMemGetInfo_v2":              &l.memGetInfo,
		"cuMemcpyHtoDAsync_v2":         &l.memcpyHtoDAsync,
		"cuMemcpyDtoHAsync_v2":         &l.memcpyDtoHAsync,
		"cuModuleLoadData":             &l.moduleLoadData,
		"cuModuleGetFunction":          &l.moduleGetFunction,
		"cuLaunchKernel":               &l.launchKernel,
	}
}

// bind resolves all the symbols that it can, and reports one that it can't.
func (l *library) bind(handle uintptr) (err error) {
	for name, e := range l.symbols() {
		address, missing := purego.Dlsym(handle, name)
		if missing != nil {
			err = missing
		}
		*e = entry{name, address}
	}
	return err
}

// call keeps on the heap, and alive, whatever its caller converts to uintptr in the argument list.
//
//go:uintptrescapes
func (l *library) call(e entry, args ...uintptr) error {
	result, _, _ := purego.SyscallN(e.address, args...)
	code := Code(result)
	if code == 0 {
		return nil
	}
	text := fmt.Sprintf("CUDA error %d", code)
	if name := l.describe(l.getErrorName, code); name != "" {
		text = fmt.Sprintf("%s (%s)", l.describe(l.getErrorString, code), name)
	}
	return &Error{Call: e.name, Code: code, Text: text}
}

// describe gives "" for a code that the driver doesn't know.
func (l *library) describe(e entry, code Code) string {
	var text *byte
	if e.address != 0 {
		purego.SyscallN(e.address, uintptr(code), uintptr(unsafe.Pointer(&text)))
	}
	return unix.BytePtrToString(text)
}

func (l *library) Count() int { return l.count }

// device gives the CUdevice of an ordinal.
func (l *library) device(n int) (uintptr, error) {
	var handle int32
	err := l.call(l.deviceGet, uintptr(unsafe.Pointer(&handle)), uintptr(n))
	return uintptr(handle), err
}

func (l *library) Describe(n int) (Properties, error) {
	const capabilityMajor, capabilityMinor = 75, 76 // CUdevice_attribute
	handle, err := l.device(n)
	if err != nil {
		return Properties{}, err
	}
	var name [256]byte
	if err := l.call(l.deviceGetName, uintptr(unsafe.Pointer(&name)), uintptr(len(name)), handle); err != nil {
		return Properties{}, err
	}
	var major, minor int32
	if err := l.call(l.deviceGetAttribute, uintptr(unsafe.Pointer(&major)), capabilityMajor, handle); err != nil {
		return Properties{}, err
	}
	err = l.call(l.deviceGetAttribute, uintptr(unsafe.Pointer(&minor)), capabilityMinor, handle)
	return Properties{Name: unix.ByteSliceToString(name[:]), Major: int(major), Minor: int(minor)}, err
}
