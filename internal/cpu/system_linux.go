package cpu

import (
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/gorepl/gorepl/internal/units"
)

var host = sync.OnceValue(func() *machine { return findMachine(os.DirFS("/")) })

// statm stays open, because opening it costs several times as much as reading it.
var statm = sync.OnceValues(func() (*os.File, error) { return os.Open("/proc/self/statm") })

// Available gives what the machine, or the process's cgroup, can still give the process.
func Available() units.Bytes { return min(host().available(), totalMemory()) }

// ProcessMemory gives the process's resident and virtual memory, or zeros without /proc.
func ProcessMemory() (resident, virtual units.Bytes) {
	virtual, resident, _ = readStatm()
	return resident, virtual
}

// AnonymousMemory gives the resident memory that no file backs, or zero without /proc.
func AnonymousMemory() units.Bytes {
	_, resident, shared := readStatm()
	return resident - shared
}

func readStatm() (virtual, resident, shared units.Bytes) {
	file, err := statm()
	if err != nil {
		return 0, 0, 0
	}
	var text [128]byte
	n, err := unix.Pread(int(file.Fd()), text[:], 0)
	if err != nil {
		return 0, 0, 0
	}
	pages := strings.Fields(string(text[:n]))
	if len(pages) < 3 {
		return 0, 0, 0
	}
	size := func(i int) units.Bytes { return parseSize(pages[i], 0) * units.Bytes(os.Getpagesize()) }
	return size(0), size(1), size(2)
}

var totalMemory = sync.OnceValue(func() units.Bytes {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) != nil {
		return host().limit()
	}
	return min(host().limit(), units.Bytes(info.Totalram)*units.Bytes(info.Unit))
})

func adviseHugePages(pages []byte) {
	_ = unix.Madvise(pages, unix.MADV_HUGEPAGE) // a kernel without them gives small pages
}

func yieldCore() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) } // it can't fail
