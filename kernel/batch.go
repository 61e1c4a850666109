package kernel

import (
	"context"
	"errors"
	"sync"
)

// RunBatch runs cells in order with no one watching, and gives the process's exit status. An error in
// any goroutine ends it, unless keepGoing; os.Exit and the end of ctx always do.
func RunBatch(ctx context.Context, runner Runner, cells []Cell, keepGoing bool) int {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	b := &batch{keepGoing: keepGoing, stop: stop}
	runner.Attach(b)
	for _, cell := range cells {
		if ctx.Err() != nil {
			b.Warn(&Error{Kind: Interrupted, Text: "interrupted"})
			break
		}
		if err := runner.Run(ctx, cell); err != nil {
			failure, ok := errors.AsType[*Error](err)
			if !ok {
				failure = &Error{Text: err.Error()}
			}
			b.Warn(failure)
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.status
}

// batch is the Output of RunBatch, which sees every failure.
type batch struct {
	Console
	keepGoing bool
	stop      context.CancelFunc

	mu     sync.Mutex
	status int
	ended  bool
}

func (b *batch) Warn(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ended {
		return
	}
	failure, failed := errors.AsType[*Error](err)
	if !failed || failure.Kind != Exit {
		b.Console.Warn(err)
	}
	if !failed {
		return
	}
	if status := failure.ExitStatus(); status != 0 { // os.Exit(0) doesn't hide an earlier error
		b.status = status
	}
	if b.ended = !b.keepGoing || failure.Kind == Exit || failure.Kind == Interrupted; b.ended {
		b.stop()
	}
}
