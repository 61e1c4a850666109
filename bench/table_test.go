package main

import (
	"strings"
	"testing"
)

func timings(t *testing.T, rounds ...string) (best []timing) {
	t.Helper()
	for _, text := range rounds {
		var err error
		if best, err = keepBest(best, text); err != nil {
			t.Fatal(err)
		}
	}
	return best
}

func TestTableHasTheRatioOfTheBestTimes(t *testing.T) {
	table, err := compare(timings(t, "0.004 7 Add, big", "0.0020004 7 Add, big"), timings(t, "0.003 7 Add, big", "0.009 7 Add, big"))
	if want := "| Add, big | 2ms | 3ms | 1.50 |"; err != nil || !strings.HasSuffix(strings.Join(strings.Fields(table), " "), want) {
		t.Errorf("got %q, %v; want a last row of %q", table, err, want)
	}
}

func TestSidesMustAgree(t *testing.T) {
	for _, theirs := range []string{"1 7.01 Add", "1 NaN Add", "1 7 Mul", "1 7 Add\n1 7 Mul", ""} {
		if _, err := compare(timings(t, "1 7 Add"), timings(t, theirs)); err == nil {
			t.Errorf("no error for %q", theirs)
		}
	}
}

func TestOtherOutputIsRefused(t *testing.T) {
	if _, err := keepBest(nil, "warning: something else"); err == nil {
		t.Error("no error")
	}
}
