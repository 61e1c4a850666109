package jupyter

import "golang.org/x/sys/unix"

// enlargePipe makes room for a crash's traceback, which is written when no goroutine can read it any
// more. A full pipe would leave the process hanging instead of dead.
func enlargePipe(fd int) { _, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, pipeSize) }
