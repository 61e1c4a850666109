package vm

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"sync"
)

// listeners has the signals that users' code has asked for, by channel or context. None means all.
var listeners sync.Map

func init() {
	Intrinsics["os/signal.Notify"] = func(c chan<- os.Signal, signals ...os.Signal) {
		signal.Notify(c, signals...)
		if earlier, ok := listeners.Load(c); ok && signals != nil {
			signals = slices.Concat(earlier.([]os.Signal), signals)
		}
		listeners.Store(c, signals)
	}
	Intrinsics["os/signal.Stop"] = func(c chan<- os.Signal) {
		signal.Stop(c)
		listeners.Delete(c)
	}
	Intrinsics["os/signal.NotifyContext"] = func(parent context.Context, signals ...os.Signal) (context.Context, context.CancelFunc) {
		ctx, stop := signal.NotifyContext(parent, signals...)
		listeners.Store(ctx, signals)
		return ctx, func() {
			listeners.Delete(ctx)
			stop()
		}
	}
}

// Listening reports whether users' code has asked package os/signal for s.
func Listening(s os.Signal) bool {
	for _, signals := range listeners.Range {
		if list := signals.([]os.Signal); len(list) == 0 || slices.Contains(list, s) {
			return true
		}
	}
	return false
}
