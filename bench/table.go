package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// timing is one line of a side's output: "seconds checksum name".
type timing struct {
	seconds  float64
	checksum float64 // the sum of the result's elements
	name     string
}

// keepBest merges one round's output into the best timings so far.
func keepBest(best []timing, text string) ([]timing, error) {
	for line := range strings.Lines(text) {
		var t timing
		fields := strings.SplitN(strings.TrimSpace(line), " ", 3)
		if _, err := fmt.Sscan(line, &t.seconds, &t.checksum); err != nil || len(fields) < 3 {
			return nil, fmt.Errorf("not a timing: %q", line)
		}
		t.name = fields[2]
		if i := slices.IndexFunc(best, t.sameWork); i >= 0 {
			best[i].seconds = min(best[i].seconds, t.seconds)
		} else {
			best = append(best, t)
		}
	}
	return best, nil
}

func (t timing) sameWork(other timing) bool { return t.name == other.name }

// compare gives a Markdown table, if both sides did the same work and got the same results.
func compare(ours, theirs []timing) (string, error) {
	if len(ours) == 0 {
		return "", errors.New("no work has that name")
	}
	if !slices.EqualFunc(ours, theirs, timing.sameWork) {
		return "", errors.New("time_gorepl.go and time_numpy.py list different work")
	}
	const row = "| %-36s | %10v | %10v | %5s |\n"
	var table strings.Builder
	fmt.Fprintf(&table, row, "Work", "gorepl", "NumPy", "Speed")
	table.WriteString("|---|--:|--:|--:|\n")
	for i, our := range ours {
		their := theirs[i]
		if agree := math.Abs(our.checksum/their.checksum-1) < 1e-4; !agree {
			return "", fmt.Errorf("%s: gorepl's result sums to %v, and NumPy's to %v", our.name, our.checksum, their.checksum)
		}
		fmt.Fprintf(&table, row, our.name, our.duration(), their.duration(), fmt.Sprintf("%.2f", their.seconds/our.seconds))
	}
	return table.String(), nil
}

// duration gives the time to three significant figures.
func (t timing) duration() time.Duration {
	nanoseconds := t.seconds * 1e9
	return time.Duration(nanoseconds).Round(time.Duration(math.Pow10(int(math.Log10(nanoseconds)) - 2)))
}
