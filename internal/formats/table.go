package formats

import (
	"bytes"
	"errors"
	"io"
	"math"

	"github.com/gorepl/gorepl/internal/device"
)

var errChanged = errors.New("changed while it was being read")

// readTable goes through the text twice, so that it needs no memory for the values: once to check
// and count them, and once to hand them over.
func readTable(src source, use func(*Array) error) error {
	found, err := findLayout(src)
	if err != nil {
		return err
	}
	t := &table{layout: found, shortest: extent{cells: math.MaxInt}}
	if err := t.survey(src); err != nil {
		return err
	}
	lines, err := readLines(src)
	if err != nil {
		return err
	}
	data := &tableDecoder{table: t, lines: lines, left: t.rows}
	return deliver(&Array{DType: device.Float64, Shape: []int{t.rows, t.longest.cells - t.margin}, Data: data}, use)
}

// A table is what is known of a file's rows.
type table struct {
	layout
	rows int
	// longest leaves out the empty cells that end a row, and shortest counts them.
	longest, shortest extent
	margin            int // empty columns to the left of a header and its rows
	sightings         [marks]*sighting
	decimal           mark
}

// An extent is the number of cells in a line.
type extent struct{ line, cells int }

// A sighting is the first cell to show something about the decimal mark.
type sighting struct {
	line
	column int
}

func (t *table) survey(src source) error {
	lines, err := readLines(src)
	if err != nil {
		return err
	}
	if t.header != nil {
		p := profileOf(*t.header, t.separator)
		t.longest, t.shortest, t.margin = extent{t.header.number, p.filled}, extent{t.header.number, p.cells}, p.leading
	}
	for {
		l, err := t.nextRow(lines)
		if errors.Is(err, io.EOF) {
			return t.decide()
		} else if err != nil {
			return err
		}
		if err := t.add(l); err != nil {
			return err
		}
	}
}

// nextRow passes over what is above the data, and rows with only separators.
func (t *table) nextRow(lines *lineReader) (line, error) {
	for {
		l, err := lines.next()
		if err != nil {
			return l, err
		}
		if l.number < t.first {
			continue
		}
		for _, c := range l.cells(t.separator) {
			if len(c.text) > 0 || isQuotedEmpty(l) {
				return l, nil
			}
		}
	}
}

func (t *table) add(l line) error {
	cells, filled := 0, 1
	for column, c := range l.cells(t.separator) {
		if cells++; len(c.text) == 0 {
			continue
		}
		filled, t.margin = cells, min(t.margin, column)
		_, shows, err := parseCell(c, t.separator, undecided)
		switch {
		case err != nil && t.rows == 0 && t.header == nil:
			return l.errorAt(column, "%.40q %v; if this line is a header or a title, start it with #", c.text, err)
		case err != nil:
			return l.errorAt(column, "%.40q %v", c.text, err)
		case t.sightings[shows] == nil:
			t.sightings[shows] = &sighting{line{l.number, bytes.Clone(c.text)}, column}
		}
	}
	switch {
	case filled > t.shortest.cells:
		return l.errorAt(t.shortest.cells, "the row is too long: it has %d cells, and line %d has %d", filled, t.shortest.line, t.shortest.cells)
	case cells < t.longest.cells:
		return l.errorAt(cells, "the row is too short: it has %d of the %d cells of line %d", cells, t.longest.cells, t.longest.line)
	}
	if filled > t.longest.cells {
		t.longest = extent{l.number, filled}
	}
	if cells < t.shortest.cells {
		t.shortest = extent{l.number, cells}
	}
	t.rows++
	return nil
}

// decide settles the decimal mark, which one cell anywhere in the file may show.
func (t *table) decide() error {
	const fix = "save the file with commas between cells, decimal points and no thousands separators"
	points, commas := t.sightings[point], t.sightings[comma]
	doubt := t.sightings[maybeComma]
	if doubt == nil && t.separator == ';' { // the separator of countries that write 1.000 for a thousand
		doubt = t.sightings[maybePoint]
	}
	switch {
	case t.rows == 0:
		return errNoNumbers
	case points != nil && commas != nil:
		first, second := points, commas
		if first.number > second.number || first.number == second.number && first.column > second.column {
			first, second = second, first
		}
		return second.errorAt(second.column, "%.40q has another decimal mark than %.40q in line %d: %s", second.text, first.text, first.number, fix)
	case commas != nil:
		t.decimal = comma
	case points == nil && doubt != nil:
		return doubt.errorAt(doubt.column, "%q is ambiguous: it may have decimals or thousands; %s", doubt.text, fix)
	default:
		t.decimal = point
	}
	return nil
}

// A tableDecoder converts a table that has been surveyed, a row at a time.
type tableDecoder struct {
	*table
	lines *lineReader
	left  int // rows
	ready bytes.Buffer
}

func (d *tableDecoder) Read(p []byte) (int, error) {
	if d.ready.Len() == 0 && d.left > 0 {
		if err := d.convertRow(); err != nil {
			return 0, err
		}
	}
	return d.ready.Read(p)
}

func (d *tableDecoder) convertRow() error {
	l, err := d.nextRow(d.lines)
	if errors.Is(err, io.EOF) {
		return errChanged
	} else if err != nil {
		return err
	}
	size := 8 * (d.longest.cells - d.margin)
	d.ready.Grow(size)
	row := d.ready.AvailableBuffer()
	for column, c := range l.cells(d.separator) {
		if column >= d.margin && column < d.longest.cells {
			value, _, err := parseCell(c, d.separator, d.decimal)
			if err != nil {
				return errChanged
			}
			row = little.AppendUint64(row, math.Float64bits(value))
		}
	}
	if len(row) != size {
		return errChanged
	}
	d.left--
	_, err = d.ready.Write(row)
	return err
}
