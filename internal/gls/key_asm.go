package gls

// key identifies the calling goroutine. The runtime reuses keys, so an entry under one must be
// removed before its goroutine ends.
func key() uintptr

// StackUsed gives the bytes in use on the calling goroutine's stack.
func StackUsed() uintptr

// returnAddresses fills pcs from the chain of frame pointers, innermost first, and gives their number.
// It stays within the goroutine's own stack. runtime.Callers would take a sixth of a training step.
//
//go:noescape
func returnAddresses(pcs []uintptr) int
