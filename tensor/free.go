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
}

// nowhere stands for a line that could not be found.
var nowhere = new(gls.Site)

func init() {
	backend.FreeTensor = func(t any) units.Bytes { return t.(*Tensor).free() }
}

// Free ends t. If t owns its buffer, its views end too, and the buffer goes back to the pool as soon
// as it has no other owner and no operation is running on it. If t is a view, only t ends.
//
// Freeing twice, or freeing nil, is harmless. Any other later use is an error that names this call's line.
func (t *Tensor) Free() { t.free() }

// free gives the bytes that it put back in the pool.
func (t *Tensor) free() units.Bytes {
	if t == nil {
		return 0
	}
	held := t.claim.Load()
	if held == nil || held.freedAt.Load() != nil {
		return 0
	}
	site := gls.Here()
	if site == nil {
		site = nowhere
	}
	if !t.owner {
		ended := new(claim)
		ended.freedAt.Store(site)
		t.claim.CompareAndSwap(held, ended)
		return 0
	}
	if !held.freedAt.CompareAndSwap(nil, site) {
		return 0
	}
	return held.buffer.Swap(nil).Release()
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
func (held *claim) ended() error {
	if site := held.freedAt.Load(); site != nowhere {
		return fmt.Errorf("%w at %v", ErrFreed, site)
	}
	return ErrFreed
}
