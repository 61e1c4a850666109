package units

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// Limit is a size as users write it: a number of bytes, or a share of some total. The zero Limit
// stands for none.
type Limit struct {
	bytes   Bytes
	percent float64
}

// multiples has each unit in lower case. A bare letter is binary, as for Docker and the JVM.
var multiples = map[string]Bytes{
	"": 1, "b": 1, "byte": 1, "bytes": 1,
	"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
	"kib": KiB, "mib": MiB, "gib": GiB, "tib": TiB,
	"ki": KiB, "mi": MiB, "gi": GiB, "ti": TiB,
	"k": KiB, "m": MiB, "g": GiB, "t": TiB,
}

// ParseLimit reads sizes such as "512MiB", "1.5 GB" or "50%", in any letter case. The empty string
// gives the zero Limit.
func ParseLimit(text string) (Limit, error) {
	trimmed := strings.TrimSpace(text)
	if trimmed == "" {
		return Limit{}, nil
	}
	digits := strings.TrimRightFunc(trimmed, func(r rune) bool { return unicode.IsLetter(r) || r == '%' })
	unit := strings.ToLower(trimmed[len(digits):])
	digits = strings.TrimSpace(digits)
	multiple, known := multiples[unit]
	number, err := strconv.ParseFloat(digits, 64)
	// ParseFloat alone would also take signs, exponents and hexadecimal.
	if err != nil || strings.Trim(digits, "0123456789.") != "" || !known && unit != "%" {
		return Limit{}, fmt.Errorf("%q is not a size such as 512MiB, 2GB or 50%%", text)
	}
	if unit == "%" {
		if number == 0 || number > 100 {
			return Limit{}, fmt.Errorf("%q must be more than 0%% and at most 100%%", text)
		}
		return Limit{percent: number}, nil
	}
	switch bytes := math.Round(number * float64(multiple)); {
	case bytes < 1:
		return Limit{}, fmt.Errorf("%q must be at least one byte", text)
	case bytes >= math.MaxInt64:
		return Limit{}, fmt.Errorf("%q is too large a size", text)
	default:
		return Limit{bytes: Bytes(bytes)}, nil
	}
}

// IsShare reports whether l depends on the total.
func (l Limit) IsShare() bool { return l.percent != 0 }

// Of gives l in bytes for a memory of the given total size. Only the zero Limit gives zero.
func (l Limit) Of(total Bytes) Bytes {
	if l.IsShare() {
		return max(1, Bytes(float64(total)*l.percent/100))
	}
	return l.bytes
}
