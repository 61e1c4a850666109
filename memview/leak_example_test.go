package memview_test

import (
	"fmt"
	"testing"

	"github.com/gorepl/gorepl/memview"
	"github.com/gorepl/gorepl/tensor"
)

type server struct {
	keep   int // how many answers it remembers
	recent []*tensor.Tensor
}

func (s *server) answer() {
	s.recent = append(s.recent, tensor.Randn(256, 256).Exp())
	if len(s.recent) > s.keep {
		s.recent[0] = nil
		s.recent = s.recent[1:]
	}
}

// This is how a program's own test guards against a leak.
func TestServerDoesNotLeak(t *testing.T) {
	s := &server{keep: 10}
	defer memview.Track("server", s)()

	if report := memview.LeakCheck(100, s.answer); !report.OK() {
		t.Error(report)
	}
}

func ExampleLeakCheck() {
	s := &server{keep: 1_000_000}
	defer memview.Track("server", s)()

	report := memview.LeakCheck(50, s.answer)
	fmt.Println(report.OK(), report.Verdict, report.Culprit, report.PerStep)
	// Output: false held server.recent 256.0 KiB
}
