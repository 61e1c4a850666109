package cuda

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/gorepl/gorepl/cuda/internal/driver"
	"github.com/gorepl/gorepl/internal/device"
	"github.com/gorepl/gorepl/internal/units"
)

// gpu is the device.Device of one card. All its work goes on one stream.
type gpu struct {
	driver  driver.Driver
	ordinal int

	starting sync.Mutex
	started  atomic.Bool
	context  driver.Context
	partials device.Ptr // scratch memory, for launches that are queued together

	lost atomic.Pointer[error]

	// queueing guards the caches, and keeps together the launches that share partials.
	queueing  sync.Mutex
	modules   map[module]driver.Module
	functions map[kernel]driver.Function
}

// use runs f, once the context is made, unless the device is lost.
func (g *gpu) use(f func() error) error {
	if lost := g.lost.Load(); lost != nil {
		return *lost
	}
	err := g.start()
	if err == nil {
		err = f()
	}
	if err == nil {
		return nil
	}
	if fault, ok := errors.AsType[*driver.Error](err); ok && fault.Sticky() {
		// The call that noticed the fault is seldom its cause, so it goes unnamed.
		lost := fmt.Errorf("cuda:%d is lost until the process restarts, because queued work failed: %s", g.ordinal, fault.Text)
		g.lost.CompareAndSwap(nil, &lost)
		return *g.lost.Load()
	}
	return fmt.Errorf("cuda:%d: %w", g.ordinal, err)
}

// start makes the context. After a failure it tries again: another process may have let memory go.
func (g *gpu) start() (err error) {
	if g.started.Load() {
		return nil
	}
	g.starting.Lock()
	defer g.starting.Unlock()
	if g.started.Load() {
		return nil
	}
	if g.context == nil {
		if g.context, err = g.driver.Retain(g.ordinal); err != nil {
			return fmt.Errorf("making a context: %w", err)
		}
	}
	// Taken now, so that memory outside the pool never grows later.
	if g.partials, err = g.context.Alloc(maxPartials * partialBytes); err != nil {
		return fmt.Errorf("making a context: %w", err)
	}
	g.modules, g.functions = map[module]driver.Module{}, map[kernel]driver.Function{}
	g.started.Store(true)
	return nil
}

// scratch gives maxPartials × partialBytes of memory. Only launches in one call of queue can count on
// what it holds.
func (g *gpu) scratch() (p device.Ptr, err error) {
	err = g.use(func() error { p = g.partials; return nil })
	return p, err
}

func (g *gpu) Alloc(n units.Bytes) (p device.Ptr, err error) {
	err = g.use(func() error {
		p, err = g.context.Alloc(int64(n))
		return err
	})
	return p, err
}

func (g *gpu) Release(p device.Ptr, _ units.Bytes) error {
	if g.lost.Load() != nil {
		return nil // nothing can be given back, and cleaning up must not fail for ever
	}
	return g.use(func() error {
		if err := g.context.Synchronize(); err != nil {
			return err
		}
		return g.context.Free(p)
	})
}

func (g *gpu) Usage() (effective, total units.Bytes, err error) {
	err = g.use(func() error {
		free, all, err := g.context.MemInfo()
		effective, total = units.Bytes(all-free), units.Bytes(all)
		return err
	})
	return effective, total, err
}

func (g *gpu) Synchronize() error {
	if !g.started.Load() {
		return nil // nothing is queued, and a context costs hundreds of megabytes
	}
	return g.use(func() error { return g.context.Synchronize() })
}

func (g *gpu) Upload(dst device.Ptr, src []byte) error {
	if len(src) == 0 {
		return nil
	}
	return g.use(func() error { return g.context.Upload(dst, src) })
}

func (g *gpu) Download(dst []byte, src device.Ptr) error {
	if len(dst) == 0 {
		return nil
	}
	return g.use(func() error { return g.context.Download(dst, src) })
}
