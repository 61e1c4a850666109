package cuda

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/gorepl/gorepl/cuda/internal/driver"
	"github.com/gorepl/gorepl/internal/device"
	"github.com/gorepl/gorepl/internal/units"
	"github.com/gorepl/gorepl/memview"
	"github.com/gorepl/gorepl/tensor"
)

// watched counts the calls that can wait, and refuses pinned memory or modules on request.
type watched struct {
	driver.Context
	waits    int
	noPinned bool
	isFull   func() bool
}

func watch(t *testing.T, g *gpu) *watched {
	t.Helper()
	check(t, g.start())
	w := &watched{Context: g.context}
	g.context = w
	return w
}

func (w *watched) Synchronize() error {
	w.waits++
	return w.Context.Synchronize()
}

func (w *watched) Wait(e driver.Event) error {
	w.waits++
	return w.Context.Wait(e)
}

func (w *watched) Upload(dst device.Ptr, src []byte) error {
	w.waits++
	return w.Context.Upload(dst, src)
}

func (w *watched) AllocHost(n int) ([]byte, error) {
	if w.noPinned {
		return nil, device.ErrFull
	}
	return w.Context.AllocHost(n)
}

func (w *watched) Load(image []byte) (driver.Module, error) {
	if w.isFull != nil && w.isFull() {
		return 0, device.ErrFull
	}
	return w.Context.Load(image)
}

func roundTrip(b bench, n int) {
	want := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n), byte(n >> 20)}).Read(want)
	a, src := b.empty(device.Uint8, n), slices.Clone(want)
	check(b.t, b.Upload(a.Data, src))
	clear(src)
	if !bytes.Equal(b.read(a), want) {
		b.t.Errorf("%d bytes came back changed", n)
	}
}

func TestStagedCopies(t *testing.T) {
	b := bench{t, openGPU(t, 0)}
	var all sync.WaitGroup
	for _, n := range []int{1, stagingBytes - 1, stagingBytes, stagingBytes + 1, stagingBuffers * stagingBytes, 9*stagingBytes + 5} {
		all.Go(func() { roundTrip(b, n) })
	}
	all.Wait()
}

func TestCopiesWithoutPinnedMemory(t *testing.T) {
	g := openGPU(t, 0)
	watch(t, g).noPinned = true
	roundTrip(bench{t, g}, stagingBytes+1)
}

func TestUploadsDoNotWait(t *testing.T) {
	g := openGPU(t, 0)
	b, w := bench{t, g}, watch(t, g)
	a, want := b.empty(device.Uint8, 200), make([]byte, 200)
	for i := range want {
		want[i] = byte(i)
		check(t, g.Upload(a.Data+device.Ptr(i), want[i:i+1]))
	}
	check(t, g.Unary(device.Abs, a, a))
	if w.waits != 0 || !bytes.Equal(b.read(a), want) {
		t.Errorf("after %d waits, got %v", w.waits, b.read(a))
	}
}

func TestCopiesBetweenGPUsKeepTheirOrder(t *testing.T) {
	from, to := openGPU(t, 0), openGPU(t, 1)
	src, dst := bench{t, from}.empty(device.Uint8, 3), bench{t, to}.empty(device.Uint8, 3)
	check(t, from.Ramp(src, 1, 1))
	check(t, to.CopyFrom(dst.Data, from, src.Data, 3))
	check(t, from.Ramp(src, 7, 0))
	check(t, from.Synchronize())
	if got := (bench{t, to}).read(dst); !bytes.Equal(got, []byte{1, 2, 3}) {
		t.Errorf("got %v, want [1 2 3]", got)
	}
}

func TestEachGPUHasItsOwnReport(t *testing.T) {
	if !inOwnProcess(t, "CUDASIM_DEVICES=4", "CUDA_VISIBLE_DEVICES=3,1") {
		return
	}
	small, large := tensor.Empty(1<<18), tensor.With(Device(1)).Empty(1<<20)
	if first, second := memview.Diagnose(Device(0)), memview.Status(Device(1)); Count() != 2 || first.Held != units.MiB || second.Used != 4*units.MiB {
		t.Errorf("there are %d GPUs:\n%v\n%v", Count(), first, second)
	}
	memview.Free(small, large)
	if memview.Reclaim(); memview.Status(Device(0)).Reserved+memview.Status(Device(1)).Reserved != 0 {
		t.Error("reclaim left memory on a GPU")
	}
}
