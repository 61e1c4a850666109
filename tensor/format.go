package tensor

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// These are NumPy's defaults, but for mostShown: NumPy would print 6¹² elements of twelve axes.
const (
	elideAbove = 1000 // elements
	edgeItems  = 3
	lineWidth  = 75
	mostShown  = 10000 // elements
)

// gap stands in a list of indices for those that are left out.
const gap = -1

// String shows the elements as NumPy does, with only the edges of a large tensor, and then the type,
// shape and device. Of a freed tensor it says where that was freed.
func (t *Tensor) String() (text string) {
	if t == nil {
		return "<nil>"
	}
	err := Try(func() {
		c := begin("String", t)
		defer c.end()
		a := c.use(t)
		separator := " "
		if a.rank() > 1 && !a.isEmpty() {
			separator = "\n"
		}
		text = fmt.Sprintf("%s%s%v%s on %v", c.format(a), separator, a.dtype, formatShape(a.shape), c.device.ID)
	})
	if err != nil {
		return "<" + err.Error() + ">"
	}
	return text
}

func (c *call) format(a array) string {
	if a.isEmpty() {
		return "[]"
	}
	p := printer{shown: shownIndices(a.shape)}
	offsets := []int{a.offset}
	for axis, indices := range p.shown {
		var deeper []int
		for _, offset := range offsets {
			for _, i := range indices {
				if i != gap {
					deeper = append(deeper, offset+i*a.strides[axis])
				}
			}
		}
		offsets = deeper
	}
	var floats []float64
	for _, a.offset = range offsets {
		switch kindOf(a.dtype) {
		case floatKind:
			floats = append(floats, first[float64](c, a))
		case integerKind:
			p.cells = append(p.cells, strconv.FormatInt(first[int64](c, a), 10))
		case boolKind:
			p.cells = append(p.cells, strconv.FormatBool(first[int64](c, a) != 0))
		}
	}
	p.cells = append(p.cells, formatFloats(floats)...)
	for _, cell := range p.cells {
		p.width = max(p.width, len(cell))
	}
	p.print(0)
	return p.text.String()
}

// shownIndices gives the indices to print along each axis.
func shownIndices(shape []int) [][]int {
	shown, cells, large := make([][]int, len(shape)), 1, count(shape) > elideAbove
	for axis, size := range slices.Backward(shape) {
		head, tail := size, 0
		if large && size > 2*edgeItems {
			head, tail = edgeItems, edgeItems
		}
		if cells*(head+tail) > mostShown {
			head, tail = 1, 0
		}
		cells *= head + tail
		for i := range head {
			shown[axis] = append(shown[axis], i)
		}
		if head < size {
			shown[axis] = append(shown[axis], gap)
		}
		for i := range tail {
			shown[axis] = append(shown[axis], size-tail+i)
		}
	}
	return shown
}

// formatFloats gives all values the same notation and the fewest decimals, up to four, that they need.
func formatFloats(values []float64) []string {
	notation, decimals := byte('f'), 0
	for _, v := range values {
		size := math.Abs(v)
		if size == 0 || math.IsInf(v, 0) || math.IsNaN(v) {
			continue
		}
		if size >= 1e8 || size < 1e-4 {
			notation, decimals = 'e', 4
			break
		}
		_, fraction, _ := strings.Cut(strconv.FormatFloat(v, 'f', 4, 64), ".")
		decimals = max(decimals, len(strings.TrimRight(fraction, "0")))
	}
	cells := make([]string, len(values))
	for i, v := range values {
		cells[i] = strconv.FormatFloat(v, notation, decimals, 64)
		if math.IsInf(v, 0) || math.IsNaN(v) {
			cells[i] = strings.ToLower(strings.TrimPrefix(cells[i], "+"))
		} else if decimals == 0 {
			cells[i] += "."
		}
	}
	return cells
}

// A printer lays out cells in nested brackets.
type printer struct {
	shown [][]int
	cells []string // those yet to be printed
	width int
	text  strings.Builder
}

func (p *printer) print(axis int) {
	if axis == len(p.shown) {
		fmt.Fprintf(&p.text, "%*s", p.width, p.cells[0])
		p.cells = p.cells[1:]
		return
	}
	inner, indent := len(p.shown)-1-axis, strings.Repeat(" ", axis+1)
	perLine := max(1, (lineWidth-len(indent))/(p.width+1))
	p.text.WriteByte('[')
	for n, i := range p.shown[axis] {
		switch {
		case n == 0:
		case inner == 0 && n%perLine != 0:
			p.text.WriteByte(' ')
		default:
			p.text.WriteString(strings.Repeat("\n", max(inner, 1)) + indent)
		}
		if i == gap {
			p.text.WriteString("...")
		} else {
			p.print(axis + 1)
		}
	}
	p.text.WriteByte(']')
}
