package cpu

import (
	"testing"

	"github.com/gorepl/gorepl/internal/device/devicetest"
)

// onEachPath runs test with each set of kernels that this machine supports.
func onEachPath(t *testing.T, test func(*testing.T, *Device)) {
	t.Helper()
	for _, makeSet := range supportedSets() {
		d := &Device{kernels: makeSet()}
		t.Run(d.Kernels(), func(t *testing.T) { test(t, d) })
	}
}

func useThreads(t *testing.T, n int) {
	t.Helper()
	SetThreads(n)
	t.Cleanup(func() { SetThreads(0) })
}

func TestConformance(t *testing.T) {
	onEachPath(t, func(t *testing.T, d *Device) { devicetest.Run(t, d) })
}

func TestConformanceOfLargeArrays(t *testing.T) {
	useThreads(t, 3)
	onEachPath(t, func(t *testing.T, d *Device) { devicetest.RunLarge(t, d) })
}
