package formats

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// dictParser reads the little of Python that a .npy header has, such as
//
//	{'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }
//
// Other writers than NumPy vary the quotes, spaces, commas and order, and Python 2 wrote 3L.
type dictParser struct{ rest string }

func parseNpyDict(text string) (h header, err error) {
	p := &dictParser{text}
	seen := map[string]bool{}
	err = p.list("{", "}", func() error {
		key, err := p.quoted()
		if err != nil {
			return err
		}
		if seen[key] {
			return fmt.Errorf("has a bad header: %q comes twice", key)
		}
		seen[key] = true
		if !p.accept(":") {
			return p.expected(":")
		}
		return p.value(key, &h)
	})
	if err != nil {
		return h, err
	}
	if strings.Trim(p.rest, space+"\x00") != "" {
		return h, p.expected("its end")
	}
	for _, key := range []string{"descr", "fortran_order", "shape"} {
		if !seen[key] {
			return h, fmt.Errorf("has a bad header: %q is missing", key)
		}
	}
	return h, nil
}

func (p *dictParser) value(key string, h *header) error {
	switch key {
	case "descr":
		if p.accept("[") {
			return errStructured
		}
		descr, err := p.quoted()
		if err == nil {
			h.element, err = npyElement(descr)
		}
		return err
	case "fortran_order":
		if h.columnMajor = p.accept("True"); !h.columnMajor && !p.accept("False") {
			return p.expected("True or False")
		}
		return nil
	case "shape":
		h.shape = []int{}
		return p.list("(", ")", func() error {
			if len(h.shape) == maxAxes {
				return errTooManyAxes
			}
			n, err := p.length()
			h.shape = append(h.shape, n)
			return err
		})
	}
	return fmt.Errorf("has a bad header: unknown key %.40q", key)
}

// list reads items between brackets. The last may have a comma after it.
func (p *dictParser) list(opening, closing string, item func() error) error {
	if !p.accept(opening) {
		return p.expected(opening)
	}
	for !p.accept(closing) {
		if err := item(); err != nil {
			return err
		}
		if !p.accept(",") && !strings.HasPrefix(p.rest, closing) {
			return p.expected(", or " + closing)
		}
	}
	return nil
}

func (p *dictParser) quoted() (string, error) {
	p.accept("u")
	for _, quote := range []string{"'", `"`} {
		if p.accept(quote) {
			text, rest, closed := strings.Cut(p.rest, quote)
			if !closed {
				break
			}
			p.rest = rest
			return text, nil
		}
	}
	return "", p.expected("a quoted string")
}

func (p *dictParser) length() (int, error) {
	p.skipSpace()
	rest := strings.TrimLeft(p.rest, "0123456789")
	digits := p.rest[:len(p.rest)-len(rest)]
	n, err := strconv.Atoi(digits)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("claims an axis of length %.40s, which is too large to exist", digits)
	case err != nil:
		return 0, p.expected("the length of an axis")
	}
	p.rest = strings.TrimPrefix(rest, "L")
	return n, nil
}

const space = " \t\r\n"

func (p *dictParser) skipSpace() { p.rest = strings.TrimLeft(p.rest, space) }

// accept skips any space, and then token if that is next.
func (p *dictParser) accept(token string) (found bool) {
	p.skipSpace()
	p.rest, found = strings.CutPrefix(p.rest, token)
	return found
}

func (p *dictParser) expected(what string) error {
	return fmt.Errorf("has a bad header: expected %s at %.20q", what, strings.Trim(p.rest, space))
}
