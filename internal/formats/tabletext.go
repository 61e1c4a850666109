package formats

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const (
	maxLine = 64 << 20
	// maxQuotedLines is how many lines a quoted cell, such as a wrapped heading, may span.
	maxQuotedLines = 100
	// separators are those that can be detected, in the order they are tried. A space stands for
	// any run of spaces and tabs.
	separators = ";\t|, "
)

// wideEncoding tells UTF-16 by its BOM, or by the zero halves of its digits. It gives nil for UTF-8
// and for code pages such as Latin-1, which differ only in text that is passed over.
func wideEncoding(head []byte) encoding.Encoding {
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	starts := func(bom string) bool { return bytes.HasPrefix(head, []byte(bom)) }
	switch {
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case starts("\xff\xfe"), starts("\xfe\xff"), zeros[1] > 4*zeros[0]+len(head)/8:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case zeros[0] > 4*zeros[1]+len(head)/8:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return nil
}

func beginsText(head []byte) bool {
	if e := wideEncoding(head); e != nil {
		head, _ = e.NewDecoder().Bytes(head) // bad input is replaced, not reported
	}
	return !bytes.ContainsFunc(head, func(r rune) bool { return r < '\t' || r > '\r' && r < ' ' && r != ctrlZ })
}

// ctrlZ ends files from some DOS programs.
const ctrlZ = '\x1a'

// A line is one row of text, less any comment.
type line struct {
	number int // from 1
	text   []byte
}

func (l line) errorAt(column int, format string, args ...any) error {
	return fmt.Errorf("line %d, column %d: %s", l.number, column+1, fmt.Sprintf(format, args...))
}

// A lineReader passes over comments, blank lines and the fences of a table pasted from Markdown.
type lineReader struct {
	scanner *bufio.Scanner
	number  int
}

func readLines(src source) (*lineReader, error) {
	content, err := src.stream()
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewReader(content)
	var text io.Reader = buffered
	head, _ := buffered.Peek(buffered.Size()) // an error comes up again when the content is read
	if e := wideEncoding(head); e != nil {
		text = e.NewDecoder().Reader(text)
	}
	scanner := bufio.NewScanner(text)
	scanner.Buffer(make([]byte, chunkSize), maxLine)
	scanner.Split(splitLines)
	return &lineReader{scanner: scanner}, nil
}

// splitLines ends a line at LF, CRLF or CR.
func splitLines(data []byte, atEOF bool) (advance int, token []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	switch {
	case end < 0 && atEOF && len(data) > 0:
		return len(data), data, nil
	case end < 0, data[end] == '\r' && end+1 == len(data) && !atEOF:
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	}
	return end + 1, data[:end], nil
}

// next gives a line that is valid until the next call, or io.EOF.
func (r *lineReader) next() (line, error) {
	for r.scan() {
		// Files that were joined have a BOM at each seam.
		l := line{r.number, bytes.TrimPrefix(r.scanner.Bytes(), []byte("\ufeff"))}
		text, open := cutComment(bytes.TrimSuffix(l.text, []byte{ctrlZ}))
		for joined := 0; open; joined++ {
			text = append(bytes.Clone(text), ' ')
			if joined == maxQuotedLines || len(text) > maxLine || !r.scan() {
				return l, r.failure(fmt.Errorf("line %d: a quote is never closed", l.number))
			}
			text, open = cutComment(append(text, r.scanner.Bytes()...))
		}
		if l.text = text; len(bytes.TrimSpace(text)) > 0 && !bytes.HasPrefix(text, []byte("```")) {
			return l, nil
		}
	}
	return line{}, r.failure(io.EOF)
}

// scan withholds the part of a line that comes before a failure to read.
func (r *lineReader) scan() bool {
	r.number++
	return r.scanner.Scan() && r.scanner.Err() == nil
}

func (r *lineReader) failure(otherwise error) error {
	switch err := r.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("line %d is longer than the limit of %d bytes", r.number, maxLine)
	case err != nil:
		return explain(err)
	}
	return otherwise
}

// spreadsheetError matches the cells that start like a comment.
var spreadsheetError = regexp.MustCompile(`^#(N/A|DIV/0!|VALUE!|REF!|NUM!|NAME\?|NULL!|#{3,40}[,;])`)

// cutComment also reports whether text ends inside a quoted cell.
func cutComment(text []byte) (before []byte, open bool) {
	if bytes.IndexByte(text, '#') < 0 && bytes.IndexByte(text, '"') < 0 {
		return text, false
	}
	start := 0 // of the last word
	for i := 0; i < len(text); i++ {
		startsWord := i == 0 || bytes.IndexByte([]byte(separators), text[i-1]) >= 0
		switch {
		case text[i] == '"' && startsWord:
			length := quotedLength(text[i:])
			if length < 0 {
				return text, true
			}
			start, i = i, i+length-1
		case text[i] == '#' && endsRow(text[start:i]) && !spreadsheetError.Match(text[i:]):
			return bytes.TrimRight(text[:i], " \t"), false
		case startsWord && text[i] != ' ' && text[i] != '\t':
			start = i
		}
	}
	return text, false
}

// endsRow reports whether a # after word starts a comment, unlike in "item #" or "1,#2".
func endsRow(word []byte) bool {
	const longest = 200 // keeps a long line of # from taking quadratic time
	if len(word) > longest || bytes.ContainsAny(word[max(len(word)-1, 0):], ",;|") {
		return false
	}
	word = bytes.Trim(word, separators+`"`)
	_, _, err := parseCell(cell{text: word}, ' ', undecided)
	return err == nil
}

// quotedLength includes both quotes, and is negative if the second is missing.
func quotedLength(text []byte) int {
	for i := 1; i < len(text); i++ {
		if text[i] == '"' {
			if i++; i == len(text) || text[i] != '"' {
				return i
			}
		}
	}
	return -1
}

// A cell is text between separators, less its quotes and the spaces around it.
type cell struct {
	text   []byte
	quoted bool
}

// cells gives each cell with its column, from 0.
func (l line) cells(separator byte) iter.Seq2[int, cell] {
	return func(yield func(int, cell) bool) {
		rest, more := l.text, true
		if separator == ' ' {
			rest = bytes.TrimSpace(rest)
		}
		for column := 0; more; column++ {
			var c cell
			if c, rest, more = cutCell(rest, separator); !yield(column, c) {
				return
			}
		}
	}
}

func cutCell(text []byte, separator byte) (c cell, rest []byte, more bool) {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\t' && separator != '\t') {
		text = text[1:]
	}
	quoted := 0
	if len(text) > 0 && text[0] == '"' {
		quoted = max(quotedLength(text), 0)
	}
	end := quoted
	for end < len(text) && text[end] != separator && (separator != ' ' || text[end] != '\t') {
		end++
	}
	if c.text = bytes.TrimSpace(text[:end]); quoted > 0 && len(c.text) == quoted {
		c = cell{bytes.TrimSpace(text[1 : quoted-1]), true}
	}
	return c, text[min(end+1, len(text)):], end < len(text)
}
