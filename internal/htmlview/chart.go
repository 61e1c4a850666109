package htmlview

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gorepl/gorepl/internal/units"
)

// Series is a line of a Chart, with a value for each of the chart's positions.
type Series struct {
	Name   string
	Color  Color
	Values []units.Bytes
}

// The chart's coordinates, as in blocks.html.
const (
	chartWidth  = 800
	chartHeight = 160
	gridSteps   = 4
	// A line keeps only its lowest and highest point in each of this many columns.
	chartColumns = 200
	// Without SVG, a line is this many boxes at most.
	coarseColumns = 25
)

// Chart draws sizes against x, which must not fall, and shades the first series. label spells a value
// of x. With fewer than two points there is nothing to draw.
func Chart(x []float64, label func(float64) string, series ...Series) Block {
	if len(x) < 2 || x[0] >= x[len(x)-1] {
		return ""
	}
	var highest units.Bytes
	for _, s := range series {
		highest = max(highest, slices.Max(s.Values))
	}
	step := gridStep(highest)
	var sizes []string
	for i := units.Bytes(gridSteps); i >= 0; i-- {
		sizes = append(sizes, (i * step).String())
	}
	var lines []fields
	for _, s := range series {
		lines = append(lines, fields{
			"Name": s.Name, "Color": s.Color, "Points": points(x, s.Values, gridSteps*step),
			"Stairs": stairs(x, s.Values, gridSteps*step), "Last": s.Values[len(x)-1], "Peak": slices.Max(s.Values),
		})
	}
	backToFront := slices.Clone(lines)
	slices.Reverse(backToFront)
	first, last := x[0], x[len(x)-1]
	return execute("chart", fields{
		"Sizes": sizes, "Lines": lines, "BackToFront": backToFront,
		"First": label(first), "Middle": label((first + last) / 2), "Last": label(last),
	})
}

// gridStep gives a round distance between grid lines, such that the top one is not below highest.
func gridStep(highest units.Bytes) units.Bytes {
	for power := units.KiB; ; power *= 2 {
		for _, step := range []units.Bytes{power, power * 3 / 2} {
			if step > (highest-1)/gridSteps {
				return step
			}
		}
	}
}

func points(x []float64, values []units.Bytes, top units.Bytes) string {
	across := func(i int) float64 { return (x[i] - x[0]) / (x[len(x)-1] - x[0]) }
	column := func(i int) int { return int(across(i) * chartColumns) }
	kept := []int{0}
	for i := 0; i < len(x); {
		low, high := i, i
		for start := i; i < len(x) && column(i) == column(start); i++ {
			if values[i] < values[low] {
				low = i
			}
			if values[i] > values[high] {
				high = i
			}
		}
		kept = append(kept, min(low, high), max(low, high))
	}
	var text []string
	for _, i := range slices.Compact(append(kept, len(x)-1)) {
		y := 1 - float64(max(values[i], 0))/float64(top)
		text = append(text, fmt.Sprintf("%.0f,%.1f", across(i)*chartWidth, y*chartHeight))
	}
	return strings.Join(text, " ")
}

// stair is a box of a coarse line. Width is a percentage, and the rest are pixels.
type stair struct{ Width, Top, Height int }

// stairs draws a line without SVG: in each column, a box covers the values that the line passes through.
func stairs(x []float64, values []units.Bytes, top units.Bytes) (boxes []stair) {
	const width, thickness = 100 / coarseColumns, 2
	y := func(value float64) int { return int((1 - max(value, 0)/float64(top)) * chartHeight) }
	i, edge := 1, float64(values[0])
	for column := 1.0; column <= coarseColumns; column++ {
		end := x[0] + (x[len(x)-1]-x[0])*column/coarseColumns
		low, high := edge, edge
		for ; i < len(x)-1 && x[i] <= end; i++ {
			low, high = min(low, float64(values[i])), max(high, float64(values[i]))
		}
		edge = float64(values[i])
		if x[i] > end {
			edge -= float64(values[i]-values[i-1]) * (x[i] - end) / (x[i] - x[i-1])
		}
		box := stair{Width: width, Top: y(max(high, edge))}
		box.Height = y(min(low, edge)) - box.Top + thickness
		if last := len(boxes) - 1; last >= 0 && boxes[last].Top == box.Top && boxes[last].Height == box.Height {
			boxes[last].Width += width
		} else {
			boxes = append(boxes, box)
		}
	}
	return boxes
}
