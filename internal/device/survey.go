package device

import "github.com/gorepl/gorepl/internal/units"

// A Surveyor is a Driver that can describe itself and its GPUs. It makes no context.
type Surveyor interface {
	// Version gives the newest CUDA that the driver supports, such as 12040 for 12.4.
	Version() (int, error)
	// Binding names the way in which this build calls the driver.
	Binding() string
	// Describe works even for a GPU that Open refuses.
	Describe(n int) (Model, error)
}

// A BLASUser is a Device that gives matrix products to cuBLAS, and quietly does them itself if that fails.
type BLASUser interface {
	// TryBLAS says why cuBLAS can't multiply on this device.
	TryBLAS() error
	// WithoutBLAS runs f while every product goes to the device's own kernels.
	WithoutBLAS(f func())
}

// Model describes a GPU.
type Model struct {
	Name            string
	Major, Minor    int // the compute capability
	Memory          units.Bytes
	Multiprocessors int
}
