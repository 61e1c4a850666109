// Package driver is the narrow part of NVIDIA's driver API that the GPU device needs, and a binding
// of it that loads libcuda at run time, without cgo.
package driver

import "github.com/gorepl/gorepl/internal/device"

// Driver is an initialised libcuda that has at least one device.
type Driver interface {
	// Count gives the number of devices.
	Count() int
	// Describe makes no context.
	Describe(n int) (Properties, error)
	// Retain gives the primary context of device n, which other CUDA libraries in the process
	// share, with a stream of its own. Both last as long as the process.
	Retain(n int) (Context, error)
}

// Properties describes a device.
type Properties struct {
	Name         string
	Major, Minor int // the compute capability
}

// Context is a device's context with one stream. Any goroutine may call it.
type Context interface {
	Alloc(bytes int64) (device.Ptr, error)
	// Free does not wait for the stream.
	Free(p device.Ptr) error
	MemInfo() (free, total int64, err error)

	// Upload and Download are ordered with the stream, and return when the copy is done.
	Upload(dst device.Ptr, src []byte) error
	Download(dst []byte, src device.Ptr) error
	Synchronize() error

	// Load takes PTX or a cubin.
	Load(image []byte) (Module, error)
	Function(m Module, name string) (Function, error)
	// Launch queues f. Either each word of args is one parameter, or the kernel's only parameter is
	// a struct of all the words: bindings that copy 8 bytes for each parameter can do both.
	Launch(f Function, grid Grid, args []uint64) error
}

// Module is a CUmodule.
type Module uintptr

// Function is a CUfunction.
type Function uintptr

// Grid is the shape of a launch.
type Grid struct {
	Blocks, Threads [3]uint32
	SharedBytes     uint32
}

// MaxArgs is how many words fit in the 4 KiB that a kernel's parameters may take.
const MaxArgs = 512
