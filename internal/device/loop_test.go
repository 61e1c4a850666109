package device

import (
	"fmt"
	"maps"
	"testing"

	"pgregory.net/rapid"
)

func TestMergeJoinsWhatItCan(t *testing.T) {
	for _, c := range []struct {
		shape, a, b []int
		want        string
	}{
		{nil, nil, nil, "[1] [0] [0]"},
		{[]int{2, 1, 3, 4}, []int{12, 99, 4, 1}, nil, "[24] [1] [0]"},
		{[]int{2, 3}, []int{1, 2}, []int{1, 2}, "[6] [1] [1]"},
		{[]int{2, 3, 4}, []int{12, 4, 1}, []int{0, 0, 1}, "[6 4] [4 1] [0 1]"},
	} {
		var l Loop
		l.Merge(c.shape, c.a, c.b)
		if got := fmt.Sprint(l.Shape[:l.Rank], l.Strides[0][:l.Rank], l.Strides[1][:l.Rank]); got != c.want {
			t.Errorf("Merge(%v, %v, %v) gave %s, want %s", c.shape, c.a, c.b, got, c.want)
		}
	}
}

func TestMergeVisitsTheSameElements(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := rapid.SliceOfN(rapid.IntRange(1, 3), 0, 5).Draw(t, "shape")
		strides := rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 2, 3, 4, 6}), len(shape), len(shape))
		a, b := strides.Draw(t, "a"), strides.Draw(t, "b")
		want, got := map[[MaxOperands]int]int{}, map[[MaxOperands]int]int{}
		var visit func(axis, x, y int)
		visit = func(axis, x, y int) {
			if axis == len(shape) {
				want[[MaxOperands]int{x, y}]++
				return
			}
			for i := range shape[axis] {
				visit(axis+1, x+i*a[axis], y+i*b[axis])
			}
		}
		visit(0, 0, 0)
		var l Loop
		l.Merge(shape, a, b)
		for i := range l.Size(l.Rank) {
			got[l.Offsets(l.Rank, i)]++
		}
		if !maps.Equal(got, want) {
			t.Fatalf("visited %v, want %v", got, want)
		}
	})
}
