package interp_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"
)

func heap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestLongSessionStaysSmall(t *testing.T) {
	cells := 10_000
	if testing.Short() {
		cells /= 10
	}
	// Each # is the number of the round.
	round := []struct{ source, want string }{
		{"x := #; data := make([]byte, 64<<10); x", "= #"},
		{"func f(n int) int { return n*x + # }; f(0)", "= #"},
		{"func last[T any](all ...T) (T, int) { return all[len(all)-1], # }; fmt.Println(last(1.5, 2.5))", "2.5 #"},
		{"type Same struct{ n int }; func (s Same) String() string { return fmt.Sprint(s.n, #) }; fmt.Println(Same{1})", "1 #"},
		{"type Changed struct{ n# int }; func (c Changed) String() string { return fmt.Sprint(c.n#) }; fmt.Println(Changed{#})", "#"},
		{"type Plain struct{ n# int }; p := Plain{#}; fmt.Printf(\"%+v\", p)", "{n#:#}"},
		{"get := func() int { return len(data) + # }; get() - len(data)", "= #"},
		{"import \"strings\"; const k = #; strings.Repeat(fmt.Sprint(k), 2)", "= ##"},
		{"text := new(strings.Builder); text.Grow(64 << 10); for i := range 3 { fmt.Fprint(text, i) }; text.String() + \"#\"", "= 012#"},
		{"sorted := slices.Sorted(maps.Keys(map[int]Same{#: {}, 0: {}})); sorted", "= [0 #]"},
	}
	s := newSession(t)
	play := func(n int) {
		fill := strings.NewReplacer("#", fmt.Sprint(n)).Replace
		for _, cell := range round {
			if got := s.run(fill(cell.source)); !strings.HasSuffix(got, fill(cell.want)) { // notes may come first
				t.Fatalf("%s\ngave %s", fill(cell.source), got)
			}
		}
	}
	play(1)
	before, rounds, start := heap(), cells/len(round), time.Now()
	for n := 1; n <= rounds; n++ {
		if play(n + 1); n%(rounds/5) == 0 {
			t.Logf("%d cells: the last fifth took %v, and the heap has grown by %d KiB", n*len(round), time.Since(start), (heap()-before)>>10)
			start = time.Now()
		}
	}
	if grown, limit := heap()-before, int64(cells)*(30<<20)/10_000; grown >= limit {
		t.Errorf("the heap grew by %d KiB in %d cells, want under %d", grown>>10, cells, limit>>10)
	}
	s.expect("x", fmt.Sprint("= ", rounds+1))
}

func TestShortGoroutinesLeaveNothing(t *testing.T) {
	batches := 1000
	if testing.Short() {
		batches /= 10
	}
	s := newSession(t)
	s.expect(`var done atomic.Int64
		func batch() {
			var wg sync.WaitGroup
			for range 100 {
				wg.Add(1)
				go func(text *strings.Builder) { defer wg.Done(); text.Grow(1024); done.Add(1) }(new(strings.Builder))
			}
			wg.Wait()
		}
		batch()`, "")
	before := heap()
	s.expect(fmt.Sprintf("for range %d { batch() }", batches), "")
	if grown := heap() - before; grown > 1<<20 {
		t.Errorf("the heap grew by %d KiB", grown>>10)
	}
	s.expect("done.Load()", fmt.Sprint("= ", 100*(batches+1)))
}
