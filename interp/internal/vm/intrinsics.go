package vm

import (
	"fmt"
	"log"
	"sync"
	"time"
)

// Intrinsics replace compiled functions, by their full names, that would end the process, that
// block where a stop must reach, or that start a goroutine. A method takes its receiver first.
var Intrinsics = map[string]any{
	"os.Exit":      exit,
	"syscall.Exit": exit,

	"log.Fatal":             func(v ...any) { logFatal(log.Default(), fmt.Sprint(v...)) },
	"log.Fatalf":            func(format string, v ...any) { logFatal(log.Default(), fmt.Sprintf(format, v...)) },
	"log.Fatalln":           func(v ...any) { logFatal(log.Default(), fmt.Sprintln(v...)) },
	"(*log.Logger).Fatal":   func(l *log.Logger, v ...any) { logFatal(l, fmt.Sprint(v...)) },
	"(*log.Logger).Fatalf":  func(l *log.Logger, format string, v ...any) { logFatal(l, fmt.Sprintf(format, v...)) },
	"(*log.Logger).Fatalln": func(l *log.Logger, v ...any) { logFatal(l, fmt.Sprintln(v...)) },

	"time.Sleep":     sleep,
	"time.AfterFunc": afterFunc,

	"(*sync.Mutex).Lock":      func(m *sync.Mutex) { current().lock(mutex{m}) },
	"(*sync.Mutex).Unlock":    func(m *sync.Mutex) { current().unlock(mutex{m}) },
	"(*sync.RWMutex).Lock":    func(m *sync.RWMutex) { current().lock(writeLock{m}) },
	"(*sync.RWMutex).Unlock":  func(m *sync.RWMutex) { current().unlock(writeLock{m}) },
	"(*sync.RWMutex).RLock":   func(m *sync.RWMutex) { current().lock(readLock{m}) },
	"(*sync.RWMutex).RUnlock": func(m *sync.RWMutex) { current().unlock(readLock{m}) },
	"(*sync.WaitGroup).Wait":  func(wg *sync.WaitGroup) { current().await(wg.Wait, func() {}) },
	"(*sync.WaitGroup).Go":    func(wg *sync.WaitGroup, f func()) { wg.Go(spawner(f)) },
}

func exit(code int) { current().fatal(&Exit{code}) }

func logFatal(l *log.Logger, text string) {
	_ = l.Output(2, text) // as in package log, there is nowhere to report a failure
	exit(1)
}

func sleep(d time.Duration) {
	t, timer := current(), time.NewTimer(d)
	for {
		select {
		case <-timer.C:
			return
		case <-t.wake:
			t.resume()
			t.leave()
		}
	}
}

// spawner gives a function that calls f as a goroutine of the calling one's run.
func spawner(f func()) func() {
	r, origin := current().run, current().site()
	return func() {
		t := r.newTask(origin)
		t.leave()
		t.do(f)
	}
}

func afterFunc(d time.Duration, f func()) *time.Timer {
	r, run := current().run, spawner(f)
	return time.AfterFunc(d, func() {
		r.label() // a timer's goroutine inherits nothing
		run()
	})
}
