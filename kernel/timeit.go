package kernel

import (
	"errors"
	"slices"
	"time"

	"github.com/gorepl/gorepl/tensor"
)

const (
	timingBudget = 500 * time.Millisecond
	leastTimings = 3
	// Calls quicker than this are timed in batches, so that reading the clock and waiting for a GPU
	// don't count for much.
	leastBatchTime = 200 * time.Microsecond
)

func timeit(f func()) time.Duration {
	if f == nil {
		panic(errors.New("timeit: the function is nil"))
	}
	return medianTime(f, tensor.Synchronize, time.Now)
}

// medianTime times f, and with it the wait for the work that it queued.
func medianTime(f, wait func(), now func() time.Time) time.Duration {
	f() // the first call compiles kernels and fills the pool
	wait()
	var timings []time.Duration
	for calls, began := 1, now(); len(timings) < leastTimings || now().Sub(began) < timingBudget; {
		start := now()
		for range calls {
			f()
		}
		wait()
		taken := now().Sub(start)
		timings = append(timings, taken/time.Duration(calls))
		if taken < leastBatchTime {
			calls *= 2
		}
	}
	slices.Sort(timings)
	return timings[len(timings)/2]
}
