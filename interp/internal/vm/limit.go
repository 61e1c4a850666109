package vm

import (
	"fmt"
	"math"
	"os"
	"sync"

	"github.com/gorepl/gorepl/internal/units"
)

// checkSize refuses an allocation that the machine could never hold, at which the runtime would
// end the process.
func checkSize(size uintptr) {
	if size > 1<<30 && units.Bytes(size) > machineMemory() {
		panic(fmt.Errorf("out of memory: cannot allocate %v on Go's heap; this machine has %v", units.Bytes(size), machineMemory()))
	}
}

var machineMemory = sync.OnceValue(func() units.Bytes {
	var total units.Bytes
	text, _ := os.ReadFile("/proc/meminfo")
	if _, err := fmt.Sscanf(string(text), "MemTotal: %d kB", &total); err != nil {
		return math.MaxInt64
	}
	return total * units.KiB
})
