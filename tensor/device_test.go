package tensor_test

import (
	"testing"

	"github.com/gorepl/gorepl/internal/backend"
	"github.com/gorepl/gorepl/internal/device"
	"github.com/gorepl/gorepl/tensor"
)

// devices gives the CPU and up to two GPUs.
func devices() []tensor.Device {
	all := []tensor.Device{tensor.CPU}
	for n := range 2 {
		if d, err := backend.Open(device.GPU(n)); err == nil {
			all = append(all, d.ID)
		}
	}
	return all
}

func TestBetweenDevices(t *testing.T) {
	defer tensor.SetDefaultDevice(tensor.DefaultDevice())
	for _, from := range devices() {
		tensor.SetDefaultDevice(from)
		for _, to := range devices() {
			x := counting(2, 3)
			moved := x.T().To(to)
			if x.Device() != from || moved.Device() != to {
				t.Errorf("moved from %v to %v, want from %v to %v", x.Device(), moved.Device(), from, to)
			}
			expect(t, moved, f32, dims(3, 2), 0, 3, 1, 4, 2, 5)
			expect(t, x.Select(0, 1).To(to), f32, dims(3), 3, 4, 5)
			expect(t, tensor.Zeros(0).To(to), f32, dims(0))
			expect(t, tensor.With(to, i32).Zeros(2, 2).CopyFrom(x.Select(1, 2)), i32, dims(2, 2), 2, 5, 2, 5)
			if from != to {
				expectError(t, func() { x.Add(moved.T()) }, "different devices", from.String(), to.String())
			}
		}
	}
	tensor.Synchronize()
}
