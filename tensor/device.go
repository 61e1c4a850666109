package tensor

import (
	"github.com/gorepl/gorepl/internal/backend"
	"github.com/gorepl/gorepl/internal/device"
	"github.com/gorepl/gorepl/internal/units"
)

// Device names where a tensor's data is. It prints as "cpu" or "cuda:0". GPUs come from cuda.Device.
type Device = device.ID

// CPU is the host's processor and memory.
const CPU Device = device.CPU

// DefaultDevice gives the device on which tensors are made unless [With] names another. It starts
// as GOREPL_DEVICE says: by default the first GPU, else the CPU.
func DefaultDevice() Device {
	c := begin("DefaultDevice")
	return c.opened(backend.Default()).ID
}

// SetDefaultDevice changes the default device, for every goroutine.
func SetDefaultDevice(d Device) {
	c := begin("SetDefaultDevice")
	backend.SetDefault(c.opened(backend.Open(d)))
}

// Synchronize waits for the work that is queued on every device.
func Synchronize() {
	c := begin("Synchronize")
	for _, d := range backend.Opened() {
		c.check(d.Synchronize())
	}
}

// SetMemoryLimit sets the most that each device's pool may reserve, such as "512MiB", "2GB" or
// "50%". The empty string lifts the limit.
func SetMemoryLimit(size string) error {
	limit, err := units.ParseLimit(size)
	if err != nil {
		return err
	}
	return backend.SetMemoryLimit(limit)
}

func (c *call) opened(d *backend.Device, err error) *backend.Device {
	c.check(err)
	return d
}
