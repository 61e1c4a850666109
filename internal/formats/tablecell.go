package formats

import (
	"bytes"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

// A mark is the decimal mark of a file, or what one cell shows about it.
type mark int

const (
	undecided mark = iota
	point
	comma
	maybePoint // as in 1.234, where it could also set thousands apart
	maybeComma // as in 1,234
	marks
)

var (
	errNotNumber = errors.New("is not a number")
	errTooLarge  = errors.New("is too large for a float64")
)

// missing are the spellings of NaN in lower case.
var missing = map[string]bool{
	"": true, "nan": true, "-nan": true, "+nan": true, "na": true, "n/a": true, "#n/a": true, "<na>": true,
	"null": true, "none": true,
}

var (
	// typography makes plain a minus or dash, and the spaces and apostrophes that group digits.
	typography = strings.NewReplacer("\u2212", "-", "\u2013", "-", "∞", "inf",
		"\u00a0", "'", "\u202f", "'", "\u2009", "'", "\u2019", "'", "\xa0", "'")
	pointGrouped = regexp.MustCompile(`^[-+]?[1-9](\d{0,2}((,\d{3})+|('\d{3})+)|\d?(,\d\d)+,\d{3})(\.\d+)?$`)
	commaGrouped = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}((\.\d{3})+|('\d{3})+)(,\d+)?$`)
)

// parseCell gives a cell's value in a file with the given decimal mark, and what it shows about
// that mark. The value counts only if the two agree.
func parseCell(c cell, separator byte, decimal mark) (value float64, shows mark, err error) {
	if len(c.text) == 0 {
		return math.NaN(), undecided, nil
	}
	if value, shows, err = parsePlain(c.text, decimal); errors.Is(err, errNotNumber) {
		// Elsewhere a space may be a separator.
		value, shows, err = parseStyled(string(c.text), c.quoted || separator == ';' || separator == '|', decimal)
	}
	if shows == maybePoint && separator == ',' && !c.quoted {
		shows = point
	}
	return value, shows, err
}

// parsePlain reads digits with at most one mark, and perhaps a sign and an exponent.
func parsePlain(text []byte, decimal mark) (float64, mark, error) {
	at := -1
	for i, b := range text {
		switch {
		case b >= '0' && b <= '9', b == '-', b == '+', b == 'e', b == 'E':
		case at < 0 && (b == '.' || b == ',' && i+1 < len(text) && i > 0):
			at = i
		default:
			return 0, undecided, errNotNumber
		}
	}
	shows := undecided
	if at >= 0 {
		shows = markAt(text, at)
		var scratch [32]byte
		switch {
		case shows == maybePoint && decimal == comma, shows == maybeComma && decimal == point:
			text = append(append(scratch[:0], text[:at]...), text[at+1:]...)
		case text[at] == ',':
			text = append(scratch[:0], text...)
			text[at] = '.'
		}
	}
	value, err := strconv.ParseFloat(string(text), 64)
	switch {
	case err == nil:
		return value, shows, nil
	case errors.Is(err, strconv.ErrRange):
		return 0, shows, errTooLarge
	}
	return 0, undecided, errNotNumber
}

// markAt tells what the only point or comma in a number shows.
func markAt(text []byte, at int) mark {
	whole, fraction := text[:at], text[at+1:]
	if text[0] == '-' || text[0] == '+' {
		whole = whole[1:]
	}
	mayGroup := len(fraction) == 3 && len(whole) >= 1 && len(whole) <= 3 && whole[0] != '0' && !bytes.ContainsAny(fraction, "eE")
	switch {
	case text[at] == '.' && mayGroup:
		return maybePoint
	case text[at] == '.':
		return point
	case mayGroup:
		return maybeComma
	}
	return comma
}

// parseStyled reads words such as NA and inf, and numbers as they are typeset.
func parseStyled(text string, spacesGroup bool, decimal mark) (float64, mark, error) {
	text = width.Narrow.String(typography.Replace(strings.Trim(text, "\u200b\u200e\u200f\ufeff")))
	switch word := strings.ToLower(text); {
	case missing[word]:
		return math.NaN(), undecided, nil
	case strings.HasSuffix(word, "inf"), strings.HasSuffix(word, "infinity"):
		if value, err := strconv.ParseFloat(word, 64); err == nil {
			return value, undecided, nil
		}
	}
	if spacesGroup {
		text = strings.ReplaceAll(text, " ", "'")
	}
	value, shows, err := parsePlain([]byte(text), decimal)
	if !errors.Is(err, errNotNumber) {
		return value, shows, err
	}
	switch {
	case pointGrouped.MatchString(text):
		if strings.ContainsAny(text, ".,") {
			shows = point
		}
		text = strings.ReplaceAll(text, ",", "")
	case commaGrouped.MatchString(text):
		text, shows = strings.ReplaceAll(text, ".", ""), comma
	default:
		return 0, undecided, errNotNumber
	}
	value, _, err = parsePlain([]byte(strings.ReplaceAll(text, "'", "")), undecided)
	return value, shows, err
}
