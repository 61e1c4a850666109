package pool

import (
	"sync/atomic"

	"github.com/gorepl/gorepl/internal/device"
	"github.com/gorepl/gorepl/internal/gls"
	"github.com/gorepl/gorepl/internal/units"
)

// Buffer is memory from a pool. Owners and running operations each hold a counted reference, so an
// owner that lets go cannot pull the memory away from an operation. References need not be
// released: an unreachable Buffer goes back too.
type Buffer struct {
	pool  *Pool
	block *block // nil if the buffer has no bytes
	data  device.Ptr
	size  units.Bytes
	refs  atomic.Int64

	watched   atomic.Bool
	changes   atomic.Uint64
	changedAt atomic.Pointer[gls.Site]

	// To make a weak pointer, Go searches a list of all the others in the same page of its heap.
	// Fewer buffers to a page make a small operation a tenth faster.
	_ [64]byte
}

// Data gives the address, which is valid while the caller holds a reference and keeps b reachable.
func (b *Buffer) Data() device.Ptr { return b.data }

// Size gives the bytes that were asked for.
func (b *Buffer) Size() units.Bytes { return b.size }

// HasOneReference reports whether the caller's reference is the only one.
func (b *Buffer) HasOneReference() bool { return b.refs.Load() == 1 }

// Watch asks writers to call Change from now on, and gives the count of changes so far.
func (b *Buffer) Watch() uint64 {
	b.watched.Store(true)
	return b.changes.Load()
}

// IsWatched reports whether Watch was ever called.
func (b *Buffer) IsWatched() bool { return b.watched.Load() }

// Change notes that the code at site has written to the buffer.
func (b *Buffer) Change(site *gls.Site) {
	b.changedAt.Store(site)
	b.changes.Add(1)
}

// Changes gives the count of calls to Change, and the site of the last.
func (b *Buffer) Changes() (uint64, *gls.Site) { return b.changes.Load(), b.changedAt.Load() }

// Retain adds a reference, unless the last one has been released already.
func (b *Buffer) Retain() bool {
	for {
		refs := b.refs.Load()
		if refs == 0 {
			return false
		}
		if b.refs.CompareAndSwap(refs, refs+1) {
			return true
		}
	}
}

// Release drops a reference. If that was the last, it gives the bytes put back in the pool.
func (b *Buffer) Release() units.Bytes {
	if b.refs.Add(-1) != 0 || b.block == nil {
		return 0
	}
	n := b.pool.release(b.block)
	// This also keeps b reachable until now, so that a sweep cannot put the block back as well.
	b.block = nil
	return n
}
