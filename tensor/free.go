package tensor

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/gorepl/gorepl/internal/backend"
	"github.com/gorepl/gorepl/internal/gls"
	"github.com/gorepl/gorepl/internal/pool"
	"github.com/gorepl/gorepl/internal/units"
)

// A claim is one owner's reference to a buffer. The owner's views share it, and so end with it.
type claim struct {
	buffer  atomic.Pointer[pool.Buffer] // nil once ended
	freedAt atomic.Pointer[gls.Site]    // set before the claim ends
	scoped  atomic.Bool                 // whether a Scope will end it
	kept    atomic.Bool                 // whether a view of it was kept before any Scope had it
}

// newClaim takes a new reference to a buffer that the caller has pinned.
func newClaim(buffer *pool.Buffer) *claim {
	buffer.Retain()
	held := new(claim)
	held.buffer.Store(buffer)
	return held
}

// pin gives the buffer with a new reference, or nil if the claim has ended.
func (held *claim) pin() *pool.Buffer {
	buffer := held.buffer.Load()
	if buffer == nil || !buffer.Retain() {
		return nil
	}
	if held.buffer.Load() == nil { // the pool may have given the Buffer to another owner by now
		buffer.Release()
		return nil
	}
	return buffer
}

// end gives the bytes that it put back in the pool.
func (held *claim) end(site *gls.Site) units.Bytes {
	if !held.freedAt.CompareAndSwap(nil, site) {
		return 0
	}
	return held.buffer.Swap(nil).Release()
}

// buffer gives t's buffer without pinning it, or nil if t is nil or has ended.
func (t *Tensor) buffer() *pool.Buffer {
	if t == nil {
		return nil
	}
	if held := t.claim.Load(); held != nil {
		return held.buffer.Load()
	}
	return nil
}

// nowhere stands for a line that could not be found.
var nowhere = new(gls.Site)

func siteOrNowhere(site *gls.Site) *gls.Site {
	if site == nil {
		return nowhere
	}
	return site
}

func init() {
	backend.FreeTensor = func(t any) units.Bytes { return t.(*Tensor).free() }
}

// Free ends t. If t owns its buffer, its views end too, and the buffer goes back to the pool as soon
// as it has no other owner and no operation is running on it. If t is a view, only t ends. The
// gradient of t is freed with it.
//
// Freeing twice, or freeing nil, is harmless. Any other later use is an error that names this call's line.
func (t *Tensor) Free() { t.free() }

// free gives the bytes that it put back in the pool.
func (t *Tensor) free() units.Bytes {
	if t == nil || t.claim.Load() == nil {
		return 0
	}
	site := siteOrNowhere(gls.Here())
	if grad := t.gradient(); grad != nil {
		return grad.end(site) + t.end(site)
	}
	return t.end(site)
}

// end is free, but spares a gradient that a caller has.
func (t *Tensor) end(site *gls.Site) units.Bytes {
	t.history.Store(nil)
	if l := t.leaf.Swap(nil); l != nil {
		l.mu.Lock()
		l.freedAt.Store(site)
		l.forget()
		l.mu.Unlock()
	}
	held := t.claim.Load()
	if t.owner.Load() {
		return held.end(site)
	}
	if held.freedAt.Load() == nil {
		ended := new(claim)
		ended.freedAt.Store(site)
		t.claim.CompareAndSwap(held, ended)
	}
	return 0
}

// claimOf gives t's claim, which had not ended when it looked.
func (c *call) claimOf(t *Tensor) *claim {
	if t == nil {
		panic(c.failure(errors.New("the tensor is nil")))
	}
	held := t.claim.Load()
	if held == nil {
		panic(c.failure(errors.New("the tensor is a zero value; make one with Zeros, From or the like")))
	}
	if held.freedAt.Load() != nil {
		c.check(held.ended())
	}
	return held
}

// ended gives the error for the use of a claim that has ended.
func (held *claim) ended() error { return freedError(held.freedAt.Load()) }

func freedError(site *gls.Site) error {
	if site != nowhere {
		return fmt.Errorf("%w at %v", ErrFreed, site)
	}
	return ErrFreed
}
