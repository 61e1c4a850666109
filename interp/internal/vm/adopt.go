package vm

import (
	"context"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/gorepl/gorepl/internal/gls"
)

var (
	labelled sync.Map // a weak gls.Label to its *Run
	orphans  atomic.Pointer[Run]
)

// label makes the goroutines that compiled code starts from the calling one belong to r.
func (r *Run) label() {
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("gorepl", "cell")))
	key := weak.Make(gls.Label())
	labelled.Store(key, r)
	runtime.AddCleanup(gls.Label(), func(key weak.Pointer[byte]) { labelled.Delete(key) }, key)
}

// ReportOrphans says what gets the failures of goroutines that belong to no run, such as a finalizer's.
func ReportOrphans(report func(error)) {
	r := NewRun(report)
	r.ended = true
	orphans.Store(r)
}

// adopt calls f on a goroutine that compiled code started. If f fails the goroutine ends, because
// its caller cannot go on without a result, and a panic would end the process.
func adopt(f func()) {
	r := orphans.Load()
	if found, ok := labelled.Load(weak.Make(gls.Label())); ok {
		r = found.(*Run)
	}
	t := r.newTask(nil)
	t.leave()
	if !t.do(f) {
		runtime.Goexit()
	}
}

// recoverers are the compiled functions that start a goroutine, and recover whatever it panics with.
var recoverers = []string{"net/http.(*conn).serve", "runHandler", "net/http.(*timeoutHandler).ServeHTTP"}

// willBeRecovered reports whether the calling goroutine is running one of the recoverers.
func willBeRecovered() bool {
	pcs := make([]uintptr, 256)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(0, pcs)])
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		for _, name := range recoverers {
			if strings.HasPrefix(frame.Function, "net/http") && strings.Contains(frame.Function, name) {
				return true
			}
		}
	}
	return false
}
