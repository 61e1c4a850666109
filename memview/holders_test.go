package memview_test

import (
	"fmt"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gorepl/gorepl/memview"
	"github.com/gorepl/gorepl/tensor"
)

func TestHoldersAndDiagnosisAddUp(t *testing.T) {
	start(t, "")
	rapid.Check(t, func(t *rapid.T) {
		// Each slot has a tensor, and the model's record of its buffer.
		type buffer struct{ bytes memview.Bytes }
		var slots [8]*tensor.Tensor
		var buffers [8]*buffer
		var owns [8]bool
		defer memview.Track("slots", &slots)()
		slot := rapid.IntRange(0, len(slots)-1)
		for range rapid.IntRange(1, 25).Draw(t, "steps") {
			switch i, j := slot.Draw(t, "to"), slot.Draw(t, "from"); rapid.IntRange(0, 15).Draw(t, "action") {
			case 0:
				memview.Reclaim()
			case 1, 2:
				slots[i], buffers[i] = nil, nil
			case 3, 4:
				if slots[i].Free(); buffers[i] != nil && owns[i] {
					buffers[i].bytes = 0
				}
				buffers[i] = nil
			case 5, 6, 7, 8:
				if buffers[j] != nil && buffers[j].bytes > 0 {
					slots[i], buffers[i], owns[i] = slots[j].Slice(0, 0, 1), buffers[j], false
				}
			default:
				n := rapid.SampledFrom([]int{1, 700, mib / 2, 3 * mib, 11 * mib}).Draw(t, "bytes")
				slots[i], buffers[i], owns[i] = empty(n), &buffer{memview.Bytes(n)}, true
			}
		}
		var want, inRows memview.Bytes
		for i, b := range buffers {
			if b != nil && slices.Index(buffers[:], b) == i {
				want += b.bytes
			}
		}
		before, d := memview.Status(), memview.Diagnose()
		if d.Held != want || d.Garbage != before.Used-want || d.Reserved != before.Reserved ||
			d.Held+d.Garbage+d.Cached+d.Fragmented != d.Reserved {
			t.Fatalf("%v is held, of\n%v\nbut got\n%v", want, before, d)
		}
		for _, row := range memview.Holders().Rows {
			if inRows += row.Bytes; row.Path == "holder unknown" {
				t.Fatalf("got %+v", row)
			}
		}
		if used := memview.Status().Used; inRows != want || used != want {
			t.Fatalf("the rows have %v and %v is in use, want %v", inRows, used, want)
		}
		if cached, reclaimed := memview.Diagnose().Cached, memview.Reclaim(); cached != reclaimed {
			t.Fatalf("%v was cached, but %v was reclaimed", cached, reclaimed)
		}
	})
}

func TestNoReportKeepsATensorAlive(t *testing.T) {
	start(t, "")
	byKey := map[*tensor.Tensor]*tensor.Tensor{empty(mib): empty(mib)}
	untrack := memview.Track("byKey", byKey)
	holders, diagnosis := memview.Holders(), memview.Diagnose()
	untrack()
	memview.Reclaim()
	if expectPool(t, 0, 0); len(holders.Rows) != 2 || diagnosis.Held != 2*mib {
		t.Errorf("got\n%v\n%v", holders, diagnosis)
	}
	runtime.KeepAlive(untrack)
}

func TestTrackRefusesAValue(t *testing.T) {
	for _, v := range []any{nil, 3, []*tensor.Tensor{}, (*int)(nil)} {
		if err := tensor.Try(func() { memview.Track("v", v) }); err == nil {
			t.Errorf("%T was tracked", v)
		}
	}
}

func BenchmarkHolders(b *testing.B) {
	type record struct {
		next  *record
		value any
	}
	for _, tensors := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(tensors, " tensors, 100 objects each"), func(b *testing.B) {
			lists := make([]*record, tensors)
			for i := range lists {
				lists[i] = &record{value: empty(4)}
				for range 99 {
					lists[i] = &record{next: lists[i]}
				}
			}
			defer memview.Track("lists", &lists)()
			for b.Loop() {
				if rows := memview.Holders().Rows; len(rows) != 1 || rows[0].Buffers != tensors {
					b.Fatalf("got %v", rows)
				}
			}
		})
	}
}
