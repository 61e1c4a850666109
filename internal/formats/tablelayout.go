package formats

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"unicode"
)

// The first row of numbers must start within this many lines and bytes, not counting comments and
// blank lines.
const (
	sampleLines = 1000
	sampleBytes = 1 << 20
)

var errNoNumbers = errors.New("has no rows of numbers")

// A layout is how a table's text is arranged.
type layout struct {
	separator byte
	header    *line // nil if there is none
	first     int   // the number of the first line of data
}

// A profile counts the kinds of cell in a line.
type profile struct {
	cells   int
	leading int // empty cells at the start
	filled  int // cells up to the last that isn't empty
	values  int // numbers, and words such as NA
	numeric int // cells with a digit and no letter, such as 12, 5% and 1.2.3
	other   int // cells that aren't values

	startsNumeric bool
}

func profileOf(l line, separator byte) (p profile) {
	for column, c := range l.cells(separator) {
		if p.cells++; len(c.text) == 0 {
			continue
		}
		_, _, err := parseCell(c, separator, undecided)
		isValue := !errors.Is(err, errNotNumber)
		isNumeric := bytes.ContainsAny(c.text, "0123456789") && (isValue || !bytes.ContainsFunc(c.text, unicode.IsLetter))
		if p.filled == 0 {
			p.leading, p.startsNumeric = column, isNumeric
		}
		p.filled = column + 1
		if isValue {
			p.values++
		} else {
			p.other++
		}
		if isNumeric {
			p.numeric++
		}
	}
	return p
}

// fits reports whether two lines can be rows of one table, give or take trailing separators.
func (p profile) fits(q profile) bool { return p.filled <= q.cells && q.filled <= p.cells }

// separatorLine is Excel's way to name the separator.
var separatorLine = regexp.MustCompile(`(?i)^"?sep=([\t -~])"?[,;\t ]*$`)

// findLayout looks at the start of a table.
func findLayout(src source) (layout, error) {
	sample, err := readSample(src)
	if err != nil {
		return layout{}, err
	}
	candidates := []byte(separators)
	if len(sample) > 0 {
		if match := separatorLine.FindSubmatch(sample[0].text); match != nil {
			candidates, sample = match[1], sample[1:]
		}
	}
	if len(sample) == 0 {
		return layout{}, errNoNumbers
	}
	if len(candidates) > 1 && !hasSuffix(src.name, ".tsv") && tabsOnlyPad(sample) {
		candidates = bytes.ReplaceAll(candidates, []byte("\t"), nil)
	}
	at, separator := firstNumbers(sample, candidates)
	if at < 0 {
		return layout{}, fmt.Errorf("%w up to line %d", errNoNumbers, sample[len(sample)-1].number)
	}
	found, title := splitPreamble(sample[:at], sample[at], separator)
	oneColumn := hasSuffix(src.name, ".tsv") && separator == ',' || title != nil && title.number+1 == found.first
	if len(candidates) > 1 && found.header == nil && oneColumn && allSplitNumbers(sample[at:], separator) {
		return found, sample[at].errorAt(0, "%.40q is ambiguous: it may be one number or several; "+
			"make the first line sep=; for one, or add a header that names each column", sample[at].text)
	}
	return found, nil
}

// tabsOnlyPad tells "1,2" with a stray tab beside it from a decimal and an empty cell.
func tabsOnlyPad(sample []line) bool {
	has := func(s string) bool {
		return slices.ContainsFunc(sample, func(l line) bool { return bytes.Contains(bytes.TrimSpace(l.text), []byte(s)) })
	}
	return has(",") && !has("\t")
}

func readSample(src source) (sample []line, err error) {
	lines, err := readLines(src)
	if err != nil {
		return nil, err
	}
	// However long a header is, the row below it is needed.
	for size := 0; len(sample) < sampleLines && (size < sampleBytes || len(sample) < 3); {
		l, err := lines.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		sample, size = append(sample, line{l.number, bytes.Clone(l.text)}), size+len(l.text)
	}
	return sample, nil
}

// firstNumbers finds the first line that a separator splits into values alone. Failing that, it
// finds a line with some number in it, so that the error can name the cell that is none.
func firstNumbers(sample []line, candidates []byte) (at int, separator byte) {
	fallback := candidates[max(bytes.IndexByte(candidates, ','), 0)] // for one column
	for at, l := range sample {
		for _, separator := range candidates {
			if p := profileOf(l, separator); p.cells > 1 && p.values > 0 && p.other == 0 {
				return at, separator
			}
		}
		if p := profileOf(l, fallback); p.other == 0 && (p.values > 0 || isQuotedEmpty(l)) {
			return at, fallback
		}
	}
	for at, l := range slices.Backward(sample) {
		for _, separator := range candidates {
			if p := profileOf(l, separator); p.cells > 1 && p.numeric > 0 {
				return at, separator
			}
		}
		if profileOf(l, fallback).numeric > 0 {
			return at, fallback
		}
	}
	return -1, 0
}

// isQuotedEmpty tells how pandas writes NaN in a table of one column.
func isQuotedEmpty(l line) bool { return string(l.text) == `""` }

// splitPreamble sorts the lines above the first row of numbers into titles, a header, and rows with
// a fault in them, which must not be dropped in silence. It also gives any last title of one cell.
func splitPreamble(above []line, row line, separator byte) (found layout, title *line) {
	found = layout{separator: separator, first: row.number}
	want, spaced := profileOf(row, separator), separator == ' '
	var last *line
	for _, l := range slices.Backward(above) {
		p := profileOf(l, separator)
		fits := p.fits(want)
		switch {
		case p.filled == 0:
		case found.header != nil && (spaced || !fits || !p.startsNumeric || p.values == 0):
		case p.numeric > 0 && (fits || p.startsNumeric && p.values > 0):
			found.first, found.header, last = l.number, nil, nil
		case p.fits(want) && p.values+p.other >= min(2, want.filled):
			found.header = &l
		case last == nil:
			last = &l
		}
	}
	if found.header != nil || last == nil {
		return found, nil
	}
	// A header of the wrong width is reported, but a title may have a comma in it.
	p := profileOf(*last, separator)
	prose := bytes.Contains(last.text, []byte(", ")) && !bytes.Contains(row.text, []byte(", "))
	if p.cells == 1 {
		return found, last
	} else if !spaced && !prose && p.other > 1 && p.numeric == 0 {
		found.header = last
	}
	return found, nil
}

// splitNumber matches one number with a decimal comma or with its thousands set apart.
var splitNumber = regexp.MustCompile(`^[-+]?(\d+,\d+([eE][-+]?\d+)?|[1-9]\d{0,2}((\.\d{3})+,\d+|([, ]\d{3})+([.,]\d+)?))$`)

func allSplitNumbers(rows []line, separator byte) bool {
	return profileOf(rows[0], separator).cells > 1 &&
		!slices.ContainsFunc(rows, func(l line) bool { return !splitNumber.Match(bytes.TrimSpace(l.text)) })
}
