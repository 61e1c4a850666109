package memview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gorepl/gorepl/internal/backend"
	"github.com/gorepl/gorepl/internal/pool"
)

func init() { backend.Explain = explain }

// mostSites is how many lines of the user's an out-of-memory error names.
const mostSites = 5

// explain gives the status, the one cause of a shortage, and the tensors that are in the way.
func explain(d *backend.Device, shortage *pool.Shortage) string {
	status, err := newStatus(d, shortage.Stats)
	if err != nil {
		return "The device's status is unknown: " + err.Error()
	}
	segments := d.Pool.Segments()
	// With no gaps between them, tensors could have had all of room.
	room, whole := status.Reserved, status.Total
	if shortage.Limited {
		room, whole = status.Limit, status.Limit
	}

	var cause string
	switch {
	case shortage.Requested > whole:
		cause, segments = fmt.Sprintf("This one tensor is larger than all %v. Use a smaller shape or type.", whole), nil
	case shortage.Requested <= room-status.Used:
		cause = fmt.Sprintf("The cause is fragmentation: %v is free, but in segments that live tensors pin. "+
			"Free those, or make the large tensors first.", status.Reserved-status.Used)
		segments = slices.DeleteFunc(segments, func(s pool.Segment) bool { return !hasGap(s) })
	case !shortage.Limited && status.Used < shortage.Requested && status.Used+shortage.Requested <= whole:
		cause = "Too much of the memory is taken outside the pool, by this process or by others."
	default:
		cause = "Live tensors hold the memory. Free or drop some, or use smaller ones."
	}
	return status.String() + "\n" + cause + largestSites(segments)
}

func hasGap(s pool.Segment) bool {
	unused := s.Size
	for _, b := range s.Blocks {
		unused -= b.Requested
	}
	return unused > 0
}

// largestSites lists the lines that made the buffers in segments, largest first.
func largestSites(segments []pool.Segment) string {
	sizes, buffers := map[string]Bytes{}, map[string]int{}
	for _, s := range segments {
		for _, b := range s.Blocks {
			if b.Requested > 0 {
				site := b.Site.String()
				sizes[site] += b.Requested
				buffers[site]++
			}
		}
	}
	sites := slices.SortedFunc(maps.Keys(sizes), func(a, b string) int {
		return cmp.Or(cmp.Compare(sizes[b], sizes[a]), cmp.Compare(a, b))
	})
	var text strings.Builder
	for _, site := range sites[:min(len(sites), mostSites)] {
		fmt.Fprintf(&text, "\n%12v  %s made at %s", sizes[site], counted(buffers[site], "tensor"), site)
	}
	return text.String()
}
