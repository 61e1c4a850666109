package cpu

import (
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gorepl/gorepl/internal/units"
)

// Available gives the machine's memory less the process's own: macOS compresses and swaps the
// rest to make room.
func Available() units.Bytes {
	resident, _ := ProcessMemory()
	return max(totalMemory()-resident, 0)
}

// ProcessMemory gives the process's resident and virtual memory, or zeros if the system won't say.
func ProcessMemory() (resident, virtual units.Bytes) {
	const procInfo, pidInfo, taskInfo = 336, 2, 4
	var info struct { // struct proc_taskinfo
		virtual, resident units.Bytes
		_                 [80]byte
	}
	_, _, errno := syscall.Syscall6(procInfo, pidInfo, uintptr(os.Getpid()), taskInfo, 0,
		uintptr(unsafe.Pointer(&info)), unsafe.Sizeof(info))
	if errno != 0 {
		return 0, 0
	}
	return info.resident, info.virtual
}

func totalMemory() units.Bytes {
	total, _ := unix.SysctlUint64("hw.memsize")
	return units.Bytes(total)
}

func adviseHugePages([]byte) {}

// AnonymousMemory gives the resident memory, of which this system doesn't tell what files back.
func AnonymousMemory() units.Bytes {
	resident, _ := ProcessMemory()
	return resident
}

func yieldCore() {}
