package htmlview

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gorepl/gorepl/internal/pool"
	"github.com/gorepl/gorepl/internal/units"
)

const (
	cellsPerStrip = 80
	mostStrips    = 12
)

// strip stands for all the segments that have one size and look alike.
type strip struct {
	look
	Count int
	Used  units.Bytes // in all of them
}

type look struct {
	Size units.Bytes
	held [cellsPerStrip]bool
}

func (s strip) total() units.Bytes { return s.Size * units.Bytes(s.Count) }

// SegmentMap draws each segment as a strip: Blue where buffers lie, Orange for the gaps that they pin,
// and Green if it is empty. Segments that look alike share a strip, and the smallest strips are summed up.
func SegmentMap(segments []pool.Segment) Block {
	var strips []strip
	index := map[look]int{}
	for _, segment := range segments {
		appearance, used := lookOf(segment)
		if _, seen := index[appearance]; !seen {
			index[appearance] = len(strips)
			strips = append(strips, strip{look: appearance})
		}
		s := &strips[index[appearance]]
		s.Count++
		s.Used += used
	}
	slices.SortStableFunc(strips, func(a, b strip) int { return cmp.Compare(b.total(), a.total()) })

	shown := min(len(strips), mostStrips)
	var count int
	var size, used units.Bytes
	for _, s := range strips[shown:] {
		count, size, used = count+s.Count, size+s.total(), used+s.Used
	}
	html := execute("segments", strips[:shown])
	if count > 0 {
		html += Caption(fmt.Sprintf("And %d more, %v in all, with %v held.", count, size, used))
	}
	return html
}

func lookOf(segment pool.Segment) (l look, used units.Bytes) {
	l.Size = segment.Size
	var share [cellsPerStrip]float64
	scale := cellsPerStrip / float64(segment.Size)
	var offset units.Bytes
	for _, b := range segment.Blocks {
		from, to := float64(offset)*scale, float64(offset+b.Requested)*scale
		for i := int(from); i < cellsPerStrip && float64(i) < to; i++ {
			share[i] += min(to, float64(i+1)) - max(from, float64(i))
		}
		offset += b.Size
		used += b.Requested
	}
	for i, s := range share {
		// A tiny buffer amid free space is what pins a segment, so it must show.
		l.held[i] = s >= 0.5 || s > 0 && (i == 0 || !l.held[i-1])
	}
	return l, used
}

// Background gives the colour of the strip's free space.
func (s strip) Background() Color {
	if s.Used == 0 {
		return Green
	}
	return Orange
}

// Boxes gives the strip's runs of held cells.
func (s strip) Boxes() (boxes []box) {
	end := 0 // of the last run
	for i := 0; i < cellsPerStrip; i++ {
		if !s.held[i] {
			continue
		}
		start := i
		for i < cellsPerStrip && s.held[i] {
			i++
		}
		boxes = append(boxes, box{Gap: percent(start-end, cellsPerStrip), Width: percent(i-start, cellsPerStrip), Color: Blue})
		end = i
	}
	return boxes
}
