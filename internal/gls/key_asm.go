package gls

// key identifies the calling goroutine. The runtime reuses keys, so an entry under one must be
// removed before its goroutine ends.
func key() uintptr

// StackUsed gives the bytes in use on the calling goroutine's stack.
func StackUsed() uintptr
