package conformance

import (
	"sync"
	"testing"

	"github.com/gorepl/gorepl/cuda"
	"github.com/gorepl/gorepl/tensor"
)

// Each operation's trials are shared among goroutines. On a GPU, they take turns with every GPU.
func TestFromManyGoroutines(t *testing.T) {
	const goroutines = 8
	devices := []tensor.Device{tensor.DefaultDevice()}
	if devices[0] != tensor.CPU {
		devices = nil
		for n := range cuda.Count() {
			devices = append(devices, cuda.Device(n))
		}
	}
	torch := startPyTorch(t)
	forEachOperation(t, func(t *testing.T, op *operation) {
		trials := op.trials()
		answers := torch.ask(t, op, trials)
		before := used(t)
		var running sync.WaitGroup
		for g := range goroutines {
			running.Go(func() {
				for i := g; i < len(trials); i += goroutines {
					trials[i].alongside = &devices[g%len(devices)]
					trials[i].check(t, answers[i])
				}
			})
		}
		running.Wait()
		if after := used(t); after > before {
			t.Errorf("%v stays in use", after-before)
		}
	})
}
