package backend

import (
	"fmt"

	"github.com/gorepl/gorepl/internal/cpu"
	"github.com/gorepl/gorepl/internal/device"
	"github.com/gorepl/gorepl/internal/units"
)

// recheckAfter is how much may be allocated on the strength of one look at the system's counters.
const recheckAfter = 16 * units.MiB

// hostMemory stops short of what the machine or the cgroup can give. The system itself would promise
// more, and kill the process once the pages were touched. The pool's lock guards the fields.
type hostMemory struct {
	device.Memory
	headroom func(reserved, total units.Bytes) units.Bytes
	reserved units.Bytes
	credit   units.Bytes // may be allocated without another look
}

func (h *hostMemory) Alloc(n units.Bytes) (device.Ptr, error) {
	if n > h.credit {
		_, total, err := h.Usage()
		if err != nil {
			return 0, err
		}
		room := h.headroom(h.reserved, total)
		if n > room {
			return 0, fmt.Errorf("the host can spare only %v: %w", max(room, 0), device.ErrFull)
		}
		h.credit = min(room, n+recheckAfter)
	}
	p, err := h.Memory.Alloc(n)
	if err == nil {
		h.credit -= n
		h.reserved += n
	}
	return p, err
}

func (h *hostMemory) Release(p device.Ptr, n units.Bytes) error {
	h.reserved -= n
	return h.Memory.Release(p, n)
}

// hostHeadroom gives how much more a pool that has reserved so much may take.
func hostHeadroom(reserved, total units.Bytes) units.Bytes {
	// The system still counts as available the pages that are reserved but not yet touched.
	resident, _ := cpu.ProcessMemory()
	untouched := max(0, reserved-resident)
	// The margin is for Go's heap and the machine's other work.
	margin := min(total/16, units.GiB)
	return cpu.Available() - untouched - margin
}
