// Package iter stands in for the standard package, with goroutines in place of coroutines.
package iter

import "runtime"

// Seq is an iterator over single values.
type Seq[V any] func(yield func(V) bool)

// Seq2 is an iterator over pairs.
type Seq2[K, V any] func(yield func(K, V) bool)

// Pull turns seq into a function that gives its next value, and one that ends it.
func Pull[V any](seq Seq[V]) (next func() (V, bool), stop func()) {
	var value V
	c := newCoroutine("iter.Pull", func(pause func() bool) {
		seq(func(v V) bool {
			value = v
			return pause()
		})
	})
	return func() (v V, ok bool) {
		if ok = c.next(); ok {
			v, value = value, v
		}
		return v, ok
	}, c.stop
}

// Pull2 is Pull for pairs.
func Pull2[K, V any](seq Seq2[K, V]) (next func() (K, V, bool), stop func()) {
	var key K
	var value V
	c := newCoroutine("iter.Pull2", func(pause func() bool) {
		seq(func(k K, v V) bool {
			key, value = k, v
			return pause()
		})
	})
	return func() (k K, v V, ok bool) {
		if ok = c.next(); ok {
			k, key = key, k
			v, value = value, v
		}
		return k, v, ok
	}, c.stop
}

// A coroutine runs body on a goroutine that takes turns with its caller.
type coroutine struct {
	name    string
	body    func(pause func() bool)
	resume  chan bool
	paused  chan bool // closed when body has ended
	started bool
	running bool
	done    bool
	exited  bool // body has called runtime.Goexit
	failure any  // what body has panicked with
}

func newCoroutine(name string, body func(pause func() bool)) *coroutine {
	// With a buffer, neither side hangs on a send if an interrupt has ended the other.
	return &coroutine{name: name, body: body, resume: make(chan bool, 1), paused: make(chan bool, 1)}
}

// next runs the body until it pauses, and reports false if it ends instead.
func (c *coroutine) next() bool {
	if c.done {
		return false
	}
	if c.running {
		panic(c.name + ": next called again before yield")
	}
	c.running = true
	if c.started {
		c.resume <- true
	} else {
		c.started = true
		go c.run()
	}
	return c.wait()
}

func (c *coroutine) stop() {
	if c.done {
		return
	}
	c.done = true
	if c.started {
		c.resume <- false
		c.wait()
	}
}

// wait passes on a panic or Goexit of the body to the caller.
func (c *coroutine) wait() bool {
	if <-c.paused {
		return true
	}
	c.done = true
	if c.failure != nil {
		panic(c.failure)
	}
	if c.exited {
		runtime.Goexit()
	}
	return false
}

func (c *coroutine) pause() bool {
	if c.done {
		return false
	}
	if !c.running {
		panic(c.name + ": yield called again before next")
	}
	c.running = false
	c.paused <- true
	return <-c.resume
}

func (c *coroutine) run() {
	returned := false
	defer func() {
		c.failure, c.exited, c.body = recover(), !returned, nil
		close(c.paused)
	}()
	c.body(c.pause)
	returned = true
}
