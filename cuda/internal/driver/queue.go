package driver

import (
	"time"
	"unsafe"

	"github.com/gorepl/gorepl/internal/device"
)

func (c *context) AllocHost(bytes int) ([]byte, error) {
	var p *byte
	if err := c.do(c.memHostAlloc, uintptr(unsafe.Pointer(&p)), uintptr(bytes), hostAllocPortable); err != nil {
		return nil, err
	}
	return unsafe.Slice(p, bytes), nil
}

func (c *context) FreeHost(pinned []byte) error {
	return c.do(c.memFreeHost, uintptr(unsafe.Pointer(&pinned[0])))
}

func (c *context) QueueUpload(dst device.Ptr, pinned []byte) error {
	return c.do(c.memcpyHtoDAsync, uintptr(dst), uintptr(unsafe.Pointer(&pinned[0])), uintptr(len(pinned)), c.stream)
}

func (c *context) QueueDownload(pinned []byte, src device.Ptr) error {
	return c.do(c.memcpyDtoHAsync, uintptr(unsafe.Pointer(&pinned[0])), uintptr(src), uintptr(len(pinned)), c.stream)
}

func (c *context) QueuePeerCopy(dst device.Ptr, from Context, src device.Ptr, bytes int64) error {
	return c.do(c.memcpyPeerAsync, uintptr(dst), c.handle, uintptr(src), from.Handle(), uintptr(bytes), c.stream)
}

func (c *context) NewEvent(timed bool) (Event, error) {
	var flags uintptr
	if !timed {
		flags = eventDisableTiming
	}
	var e Event
	err := c.do(c.eventCreate, uintptr(unsafe.Pointer(&e)), flags)
	return e, err
}

func (c *context) DestroyEvent(e Event) error { return c.do(c.eventDestroy, uintptr(e)) }

func (c *context) Record(e Event) error { return c.do(c.eventRecord, uintptr(e), c.stream) }

func (c *context) QueueWait(e Event) error { return c.do(c.streamWaitEvent, c.stream, uintptr(e), 0) }

func (c *context) Wait(e Event) error { return c.do(c.eventSynchronize, uintptr(e)) }

func (c *context) Elapsed(start, end Event) (time.Duration, error) {
	var milliseconds float32
	err := c.do(c.eventElapsedTime, uintptr(unsafe.Pointer(&milliseconds)), uintptr(start), uintptr(end))
	return time.Duration(float64(milliseconds) * float64(time.Millisecond)), err
}
