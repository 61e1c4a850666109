package backend

import (
	"errors"
	"strings"
	"testing"

	"github.com/gorepl/gorepl/internal/cpu"
	"github.com/gorepl/gorepl/internal/device"
	"github.com/gorepl/gorepl/internal/settings"
	"github.com/gorepl/gorepl/internal/units"
)

// fakeDriver has GPUs that are the CPU under another name.
type fakeDriver struct {
	count int
	err   error
}

func (d fakeDriver) Count() (int, error) { return d.count, d.err }

func (fakeDriver) Open(int) (device.Device, error) { return cpu.New(), nil }

// restart gives the state of a new process.
func restart(t *testing.T, driver device.Driver) {
	for _, name := range []string{"DEVICE", "MEMORY_LIMIT", "POOL", "THREADS"} {
		t.Setenv("GOREPL_"+name, "")
	}
	device.Register(driver)
	configured, current, opened = false, settings.Settings{}, nil
	chosen.Store(nil)
}

func TestAutoIsTheFirstGPUElseTheCPU(t *testing.T) {
	for want, driver := range map[string]fakeDriver{"cuda:0": {count: 2}, "cpu": {err: errors.New("no driver")}} {
		restart(t, driver)
		if d, err := Default(); err != nil || d.ID.String() != want {
			t.Errorf("got %v, %v; want %s", d, err, want)
		}
	}
}

func TestMissingGPUSaysWhy(t *testing.T) {
	for want, driver := range map[string]device.Driver{
		"does not import":    nil,
		"no libcuda":         fakeDriver{err: errors.New("no libcuda")},
		"this machine has 1": fakeDriver{count: 1},
	} {
		restart(t, driver)
		err := Configure(settings.Settings{Device: new(device.GPU(1))})
		if err == nil || !strings.Contains(err.Error(), "cuda:1") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEnvironmentAppliesToEveryDevice(t *testing.T) {
	restart(t, fakeDriver{count: 2})
	t.Setenv("GOREPL_DEVICE", "cuda:1")
	t.Setenv("GOREPL_MEMORY_LIMIT", "50%")
	t.Setenv("GOREPL_POOL", "none")
	if d, err := Default(); err != nil || d.ID != device.GPU(1) {
		t.Fatalf("got %v, %v", d, err)
	}
	for _, id := range []device.ID{device.GPU(1), device.CPU} {
		d, err := Open(id)
		if err != nil {
			t.Fatal(err)
		}
		_, total, _ := d.Usage()
		if s := d.Pool.Stats(); s.Limit != total/2 || !s.Uncached {
			t.Errorf("%v of %v: got %+v", id, total, s)
		}
	}
}

func TestBadEnvironmentIsAnError(t *testing.T) {
	restart(t, nil)
	t.Setenv("GOREPL_POOL", "maybe")
	if _, err := Default(); err == nil || !strings.Contains(err.Error(), "GOREPL_POOL") {
		t.Errorf("got %v", err)
	}
}

func TestHostMemoryStopsShort(t *testing.T) {
	const spare = 100 * units.MiB
	h := &hostMemory{Memory: cpu.New(), headroom: func(reserved, _ units.Bytes) units.Bytes { return spare - reserved }}
	var taken []device.Ptr
	for len(taken) <= 100 {
		p, err := h.Alloc(units.MiB)
		if errors.Is(err, device.ErrFull) {
			break
		}
		taken = append(taken, p)
	}
	for _, p := range taken {
		if err := h.Release(p, units.MiB); err != nil {
			t.Fatal(err)
		}
	}
	if len(taken) != 100 || h.reserved != 0 {
		t.Errorf("took %d MiB of %v, and %v is left reserved", len(taken), spare, h.reserved)
	}
}

func TestUntouchedPagesCountAgainstTheHost(t *testing.T) {
	_, total, _ := cpu.New().Usage()
	if room := hostHeadroom(total, total); room > 0 {
		t.Errorf("room for %v more after reserving all %v", room, total)
	}
}
