package kernel

import (
	"errors"
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"
)

type node struct {
	name string
	next *node
	any  any
}

func TestOrdinaryValuesAreShownAsFmtPrintsThem(t *testing.T) {
	ring := &node{name: "ring"}
	ring.next, ring.any = ring, ring
	for _, v := range []any{
		nil, 1.5, "text", (*node)(nil), new(int), ring, []*node{ring}, errors.New("oh"), time.Second, big.NewInt(7),
		map[string][]any{"b": {nil, 1}, "a": nil}, make([]int, maxElements), [][2]time.Duration{{1, 2}},
	} {
		if got, want := formatValue(v), fmt.Sprint(v); got != want {
			t.Errorf("got %.100q, want %.100q", got, want)
		}
	}
}

func TestHugeAndEndlessValuesAreAbridged(t *testing.T) {
	slice, table := []any{1, nil}, map[string]any{}
	slice[1], table["self"] = slice, table
	for want, v := range map[string]any{
		"[1 [1 [1 …]]]":                                 slice,
		"map[self:map[self:map[self:…]]]":               table,
		"&{n <nil> [1 [1 …]]}":                          &node{name: "n", any: slice},
		"[0s 0s 0s 0s 0s 0s 0s 0s 0s 0s … 999990 more]": make([]time.Duration, 1e6),
		strings.Repeat("a", maxText) + "… 5 more bytes": strings.Repeat("a", maxText+5),
	} {
		if got := formatValue(v); got != want {
			t.Errorf("got %.100q, want %.100q", got, want)
		}
	}
}
