package history

import (
	"sort"
	"time"

	"github.com/gorepl/gorepl/internal/units"
)

// maxSamples is enough for a chart as wide as a screen.
const maxSamples = 512

// Sample has the fields of memview.Sample, which documents them.
type Sample struct {
	Time                                      time.Duration
	Used, Peak, Live, Reserved                units.Bytes
	HostResident, HostVirtual, GoHeap, Native units.Bytes
}

// timeline covers the whole run evenly: when it is full, each pair of samples becomes one, and from
// then on twice as many readings go into each.
type timeline struct {
	samples []Sample
	halved  int // times
	room    int // for further readings in the last sample
}

func (t *timeline) add(s Sample) {
	if t.room > 0 {
		t.room--
		t.samples[len(t.samples)-1].extend(s)
		return
	}
	if len(t.samples) == maxSamples {
		for i := range maxSamples / 2 {
			t.samples[i] = t.samples[2*i]
			t.samples[i].extend(t.samples[2*i+1])
		}
		t.samples = t.samples[:maxSamples/2]
		t.halved++
	}
	t.samples = append(t.samples, s)
	t.room = 1<<t.halved - 1
}

// extend makes s stand for a later reading too, and keeps the highest peak.
func (s *Sample) extend(later Sample) {
	later.Peak = max(s.Peak, later.Peak)
	*s = later
}

// at gives the sample of the reading taken at a time, or nil if a later reading has replaced it.
func (t *timeline) at(when time.Duration) *Sample {
	i := sort.Search(len(t.samples), func(i int) bool { return t.samples[i].Time >= when })
	if i == len(t.samples) || t.samples[i].Time != when {
		return nil
	}
	return &t.samples[i]
}
