// Package cublas binds the matrix product of NVIDIA's cuBLAS at run time, without cgo. Every call
// but Open needs the context to be current on its thread.
package cublas

import (
	"fmt"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/gorepl/gorepl/internal/device"
)

// The values of cublas_api.h and library_types.h.
const (
	statusAllocFailed = 3
	opN, opT          = 0, 1
	real32F, real64F  = 0, 1
	real16F, real16BF = 2, 14
	compute32F        = 68
	compute64F        = 70
	gemmDefault       = -1
	// This flag on the default mode, which has no TF32, keeps partial sums of half floats in float32.
	disallowReducedPrecision = 16
)

var dataTypes = map[device.DType]uintptr{
	device.Float32: real32F, device.Float64: real64F, device.Float16: real16F, device.BFloat16: real16BF,
}

// Error is a call that cuBLAS refused.
type Error struct {
	Call   string
	Status int32
}

func (e *Error) Error() string { return fmt.Sprintf("%s: cuBLAS status %d", e.Call, e.Status) }

// Is makes running out of memory a device.ErrFull.
func (e *Error) Is(target error) bool {
	return target == device.ErrFull && e.Status == statusAllocFailed
}

type entry struct {
	name    string
	address uintptr
}

// call keeps on the heap, and alive, whatever its caller converts to uintptr in the argument list.
//
//go:uintptrescapes
func (e entry) call(args ...uintptr) error {
	if status, _, _ := purego.SyscallN(e.address, args...); int32(status) != 0 {
		return &Error{e.name, int32(status)}
	}
	return nil
}

// Library is a loaded libcublas.
type Library struct {
	create, destroy, setStream, setWorkspace, setMathMode, gemm entry
}

func (l *Library) symbols() map[string]*entry {
	return map[string]*entry{
		"cublasCreate_v2":            &l.create,
		"cublasDestroy_v2":           &l.destroy,
		"cublasSetStream_v2":         &l.setStream,
		"cublasSetWorkspace_v2":      &l.setWorkspace,
		"cublasSetMathMode":          &l.setMathMode,
		"cublasGemmStridedBatchedEx": &l.gemm,
	}
}

// Open loads the library at path, which finds its libcublasLt beside itself.
func Open(path string) (*Library, error) {
	handle, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	l := new(Library)
	for name, e := range l.symbols() {
		address, err := purego.Dlsym(handle, name)
		if err != nil {
			return nil, err
		}
		*e = entry{name, address}
	}
	return l, nil
}

// Handle queues products on one stream. Only one goroutine may use it at a time.
type Handle struct {
	library *Library
	handle  uintptr
}

// Create makes a handle in the current context.
func (l *Library) Create(stream uintptr) (*Handle, error) {
	h := &Handle{library: l}
	if err := l.create.call(uintptr(unsafe.Pointer(&h.handle))); err != nil {
		return nil, err
	}
	err := l.setStream.call(h.handle, stream)
	if err == nil {
		err = l.setMathMode.call(h.handle, disallowReducedPrecision)
	}
	if err != nil {
		_ = l.destroy.call(h.handle) // the first error is the cause
		return nil, err
	}
	return h, nil
}

// SetWorkspace takes memory that is aligned to 256 bytes.
func (h *Handle) SetWorkspace(p device.Ptr, bytes int64) error {
	return h.library.setWorkspace.call(h.handle, uintptr(p), uintptr(bytes))
}

// Matrix is a batch of column-major matrices. Strides are in elements.
type Matrix struct {
	Data       device.Ptr
	Transposed bool
	Leading    int32 // from one stored column to the next
	Stride     int64 // from one matrix to the next
}

// Product sets each M×N matrix of C to the M×K of A times the K×N of B.
type Product struct {
	DType          device.DType // a float type
	M, N, K, Batch int32
	A, B, C        Matrix
}

func (m *Matrix) operation() uintptr {
	if m.Transposed {
		return opT
	}
	return opN
}

// Multiply queues p.
func (h *Handle) Multiply(p *Product) error {
	// Alpha and beta have the type of the sums.
	compute, alpha, beta := uintptr(compute32F), unsafe.Pointer(new(float32(1))), new(uint64)
	if p.DType == device.Float64 {
		compute, alpha = compute64F, unsafe.Pointer(new(float64(1)))
	}
	t, algorithm := dataTypes[p.DType], gemmDefault
	return h.library.gemm.call(h.handle, p.A.operation(), p.B.operation(), uintptr(p.M), uintptr(p.N), uintptr(p.K),
		uintptr(alpha),
		uintptr(p.A.Data), t, uintptr(p.A.Leading), uintptr(p.A.Stride),
		uintptr(p.B.Data), t, uintptr(p.B.Leading), uintptr(p.B.Stride),
		uintptr(unsafe.Pointer(beta)),
		uintptr(p.C.Data), t, uintptr(p.C.Leading), uintptr(p.C.Stride),
		uintptr(p.Batch), compute, uintptr(algorithm))
}
