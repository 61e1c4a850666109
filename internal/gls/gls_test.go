package gls

import (
	"context"
	"runtime"
	"runtime/pprof"
	"sync"
	"testing"
)

func onNewGoroutine[T any](f func() T) T {
	result := make(chan T)
	go func() { result <- f() }()
	return <-result
}

func TestStateLastsUntilTheOutermostLeave(t *testing.T) {
	outer, leaveOuter := Enter()
	inner, leaveInner := Enter()
	leaveInner()
	if inner != outer || Current() != outer {
		t.Errorf("entered %p, then %p, and the current state is %p", outer, inner, Current())
	}
	if onNewGoroutine(Current) != nil {
		t.Error("a new goroutine inherited the state")
	}
	leaveOuter()
	if Current() != nil {
		t.Error("the state outlived leave")
	}
}

const frameSize = 1024

// descend calls f under at least depth*frameSize bytes of stack.
func descend(depth int, f func()) byte {
	if depth == 0 {
		f()
		return 0
	}
	var frame [frameSize]byte
	frame[depth%frameSize] = descend(depth-1, f)
	return frame[depth/2%frameSize]
}

// The later rounds run on keys that the runtime has reused.
func TestStateFollowsItsGoroutineAcrossStacksAndThreads(t *testing.T) {
	for range 3 {
		var group sync.WaitGroup
		for id := range 100 {
			group.Go(func() {
				state, leave := Enter()
				defer leave()
				if *state != (State{key: key()}) {
					t.Errorf("began with %+v", state)
				}
				state.NoGrad = id + 1
				descend(100, runtime.Gosched)
				if Current() != state || state.NoGrad != id+1 {
					t.Errorf("goroutine %d has the state %+v", id+1, Current())
				}
			})
		}
		group.Wait()
	}
}

// This fails if the runtime moves the top of the stack within its record of a goroutine.
func TestStackUsed(t *testing.T) {
	const depth = 1000
	var deep uintptr
	before := StackUsed()
	descend(depth, func() { deep = StackUsed() })
	if grown := deep - before; grown < depth*frameSize || grown > 2*depth*frameSize {
		t.Errorf("%d frames of %d bytes took %d bytes", depth, frameSize, grown)
	}
	if after := StackUsed(); after != before || before == 0 || before > 16<<10 {
		t.Errorf("the test's own frames took %d bytes, and %d once the stack had moved", before, after)
	}
}

func TestLabelIsInheritedUntilCleared(t *testing.T) {
	var labels []*byte
	for _, cell := range []string{"1", "2"} {
		pprof.Do(t.Context(), pprof.Labels("cell", cell), func(context.Context) {
			label := Label()
			if label == nil || onNewGoroutine(Label) != label {
				t.Errorf("the label is %p, and a new goroutine's is %p", label, onNewGoroutine(Label))
			}
			worker := func() *byte {
				ClearLabel()
				return Label()
			}
			if onNewGoroutine(worker) != nil || Label() != label {
				t.Error("ClearLabel must clear the caller's label and no other")
			}
			labels = append(labels, label)
		})
	}
	if labels[0] == labels[1] {
		t.Error("two cells share a label")
	}
}
