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
			"Last": s.Values[len(x)-1], "Peak": slices.Max(s.Values),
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
