package walk

import (
	"sync"
	"unsafe"
)

// This file has all that Trace knows of Go's layouts. Its reads may race with a library's writes, by
// design: each is of one word, or is repeated until two agree.

// words are an interface: its type, then its data.
type words [2]unsafe.Pointer

type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

type stringHeader struct {
	data unsafe.Pointer
	len  int
}

// channelHeader is the start of the runtime's hchan.
type channelHeader struct {
	count, size  uint
	buffer       unsafe.Pointer
	elemSize     uint16
	_            uint32
	_, _         unsafe.Pointer
	_, receiveAt uint
}

//go:norace
//go:noinline
func load[T any](p unsafe.Pointer) T { return *(*T)(p) }

// loadSteady gives the zero value if what is at p keeps changing.
func loadSteady[T comparable](p unsafe.Pointer) (zero T) {
	for range 8 {
		if v := load[T](p); v == load[T](p) {
			return v
		}
	}
	return zero
}

// waiting gives the address of the i-th value that will be received from c.
func (c channelHeader) waiting(i int) unsafe.Pointer {
	return unsafe.Add(c.buffer, (c.receiveAt+uint(i))%c.size*uint(c.elemSize))
}

var tracing sync.RWMutex

// Apart runs change while no Trace does. Compiled code that Trace goes through uses it to give a
// slice another array, which takes more than one write.
func Apart(change func()) {
	tracing.RLock()
	defer tracing.RUnlock()
	change()
}
