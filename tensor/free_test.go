package tensor_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/gorepl/gorepl/memview"
	"github.com/gorepl/gorepl/tensor"
)

// thisLine gives the caller's line as errors name it.
func thisLine() string {
	_, file, line, _ := runtime.Caller(1)
	return fmt.Sprintf("%s:%d", filepath.Base(file), line)
}

func TestUseAfterFreeNamesTheLine(t *testing.T) {
	growth := watchMemory()
	x := tensor.Ones(4)
	view, other := x.Slice(0, 0, 2).T(), tensor.Ones(4)
	line := func() string { x.Free(); return thisLine() }()
	x.Free()
	if growth() != 16 {
		t.Errorf("%v in use, want only the other tensor", growth())
	}
	for _, use := range []func(){
		func() { x.Sum() }, func() { other.Add(x) }, func() { x.T() }, func() { x.Shape() },
		func() { x.To(x.Device()) }, func() { view.Float32s() }, func() { view.Fill(0) },
	} {
		expectError(t, use, "freed at "+line)
		if !errors.Is(tensor.Try(use), tensor.ErrFreed) {
			t.Error("the error is not ErrFreed")
		}
	}
	if !strings.Contains(x.String(), "freed at "+line) {
		t.Errorf("prints as %s", x)
	}
}

func TestFreeingAViewEndsOnlyThatView(t *testing.T) {
	growth := watchMemory()
	x := tensor.Ones(2, 2)
	view := x.Reshape(4)
	inner := view.Slice(0, 0, 1)
	view.Free()
	expectError(t, func() { view.Sum() }, "freed")
	expect(t, x.Sum().Add(inner), f32, dims(1), 5)

	if memview.Reclaim(); growth() != 0 {
		t.Errorf("a freed view holds %v", growth())
	}
	runtime.KeepAlive(view)
}

func TestSecondOwners(t *testing.T) {
	for name, share := range map[string]unary{
		"To":         func(x tp) tp { return x.To(x.Device()) },
		"As":         func(x tp) tp { return x.As(f32) },
		"Contiguous": tp.Contiguous,
		"of a view":  func(x tp) tp { return x.Reshape(2).Contiguous() },
	} {
		for first := range 2 {
			x := tensor.Zeros(2)
			owners := []tp{x, share(x)}
			x.Fill(3)
			if got := memview.Free(owners[first]); got != 0 {
				t.Errorf("%s: freeing one of two owners gave %v", name, got)
			}
			expectError(t, func() { owners[first].Sum() }, "freed")
			expect(t, owners[1-first], f32, dims(2), 3, 3)
			if got := memview.Free(owners[1-first]); got != 8 {
				t.Errorf("%s: freeing the last owner gave %v", name, got)
			}
		}
	}
}

func TestMoveToEndsTheSource(t *testing.T) {
	x := tensor.Ones(2)
	moved := x.MoveTo(tensor.CPU)
	expectError(t, func() { x.Sum() }, "freed at free_test.go")
	expect(t, moved, f32, dims(2), 1, 1)
	if got := memview.Free(moved); got != 8 {
		t.Errorf("freeing the result gave %v", got)
	}
}

func TestTemporariesGoAtOnce(t *testing.T) {
	x, labels := tensor.Ones(8, 8), tensor.Arange(8)
	growth := watchMemory()
	memview.Free(x.Add(labels), x.MatMul(labels), labels.Exp(), x.Clamp(0, x), x.Multinomial(2), tensor.RandPerm(5))
	tensor.AllClose(x, labels)
	x.T().Float64s()
	if growth() != 0 {
		t.Errorf("%v left behind", growth())
	}
	runtime.KeepAlive([]tp{x, labels})
}

func TestFreeDuringAnOperation(t *testing.T) {
	const n = 1 << 14
	growth := watchMemory()
	for range 20 {
		x := tensor.Ones(n)
		var started, done sync.WaitGroup
		for range 3 {
			started.Add(1)
			done.Go(func() {
				for i := 0; ; i++ {
					var sum float64
					err := tensor.Try(func() { sum = x.Sum().Item() })
					if i == 0 {
						started.Done()
					}
					if errors.Is(err, tensor.ErrFreed) {
						return
					}
					if sum != n {
						t.Errorf("the sum is %v, with error %v", sum, err)
						return
					}
				}
			})
		}
		started.Wait()
		done.Go(x.Free)
		x.Free()
		tensor.Zeros(n).Free() // would overwrite x, if its block had gone back too soon
		done.Wait()
	}
	if memview.Reclaim(); growth() != 0 {
		t.Errorf("%v left behind", growth())
	}
}
