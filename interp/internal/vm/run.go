package vm

import (
	"context"
	"errors"
	"sync"
	"time"
)

// grace is the time for deferred calls after an interrupt, and again for goroutines to end.
const grace = 400 * time.Millisecond

// ErrInterrupted is the result of a run whose context was cancelled.
var ErrInterrupted = errors.New("interrupted")

// A Run is one execution of a cell or a program, with the goroutines that it starts.
type Run struct {
	late   func(error) // gets the failures of goroutines that outlive the cell
	result chan error

	mu      sync.Mutex
	tasks   map[*Task]bool
	ended   bool
	stopped bool
}

var allTasks sync.Map // each *Task

// NewRun makes a run. late gets each failure that comes after its result.
func NewRun(late func(error)) *Run {
	return &Run{late: late, result: make(chan error, 1), tasks: map[*Task]bool{}}
}

// Call calls the functions in turn, and returns when they have, or soon after the first failure
// in any goroutine of the run: a *Failure, an *Exit or ErrInterrupted. If closed, only interpreted
// code can wake a goroutine, and so a deadlock can be reported too.
func (r *Run) Call(ctx context.Context, slots []*Slot, closed bool) error {
	t := r.newTask(nil)
	go func() {
		defer r.endAfterGoexit()
		r.label()
		t.do(func() {
			for _, s := range slots {
				t.finish(s.function.Load().newFrame())
			}
		})
		r.end(nil)
	}()
	defer context.AfterFunc(ctx, func() { r.end(ErrInterrupted) })()
	if closed {
		defer r.watchForDeadlock(t)()
	}
	err := <-r.result
	if err != nil {
		r.wait()
	}
	return err
}

// end gives the run its result, and reports whether it had none. An error stops its goroutines.
func (r *Run) end(err error) (first bool) {
	r.mu.Lock()
	if first, r.ended = !r.ended, true; first && err != nil {
		r.stopped = true
	}
	r.mu.Unlock()
	if !first {
		return false
	}
	if err != nil {
		// As in Go, nothing deferred runs after os.Exit or a panic in another goroutine.
		r.Stop(errors.Is(err, ErrInterrupted))
	}
	r.result <- err
	return true
}

func (r *Run) fail(err error) {
	if !r.end(err) && !r.isStopped() {
		r.late(err)
	}
}

func (r *Run) state() (ended, stopped bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.ended, r.stopped
}

func (r *Run) isStopped() bool {
	_, stopped := r.state()
	return stopped
}

// endAfterGoexit does what Go does if the main goroutine ends without returning.
func (r *Run) endAfterGoexit() {
	for ended, _ := r.state(); !ended; ended, _ = r.state() {
		if time.Sleep(time.Millisecond); r.remaining() == 0 {
			r.end(&Failure{Message: "fatal error: no goroutines (main called runtime.Goexit) - deadlock!"})
		}
	}
}

// Stop ends the run's goroutines, after a short time for their deferred calls if gentle.
func (r *Run) Stop(gentle bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopped = true
	for t := range r.tasks {
		t.signal(!gentle)
	}
	if gentle {
		time.AfterFunc(grace, func() { r.Stop(false) })
	}
}

// wait gives stopped goroutines time to end. One that is stuck in compiled code will end when that
// returns, and until then must hold nothing.
func (r *Run) wait() {
	for start := time.Now(); r.remaining() > 0; time.Sleep(200 * time.Microsecond) {
		if time.Since(start) > grace+grace/2 {
			r.Stop(false)
			r.abandon()
			return
		}
	}
}

func (r *Run) remaining() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.tasks)
}

func (r *Run) newTask(origin *Site) *Task {
	t := &Task{run: r, origin: origin, wake: make(chan struct{}, 1)}
	allTasks.Store(t, true)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tasks[t] = true
	if r.stopped {
		t.signal(true)
	} else if parking.Load() {
		t.alert()
	}
	return t
}

func (r *Run) remove(t *Task) {
	t.leave()
	allTasks.Delete(t)
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.tasks, t)
}
