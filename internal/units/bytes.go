// Package units spells and reads sizes of memory.
package units

import (
	"fmt"
	"math"
)

// Bytes is a size of memory. It prints as "16.764 GiB", "412.5 MiB", "16.0 KiB" or "0 bytes".
type Bytes int64

// The binary units.
const (
	KiB Bytes = 1 << (10 * (iota + 1))
	MiB
	GiB
	TiB
)

func (b Bytes) String() string {
	in := func(unit Bytes) float64 { return float64(b) / float64(unit) }
	// The bounds are where rounding would otherwise print "1024.0" of the smaller unit.
	switch {
	case b == 1 || b == -1:
		return fmt.Sprintf("%d byte", int64(b))
	case math.Abs(in(KiB)) < 1:
		return fmt.Sprintf("%d bytes", int64(b))
	case math.Abs(in(KiB)) < 1023.95:
		return fmt.Sprintf("%.1f KiB", in(KiB))
	case math.Abs(in(MiB)) < 1023.95:
		return fmt.Sprintf("%.1f MiB", in(MiB))
	case math.Abs(in(GiB)) < 1023.9995:
		return fmt.Sprintf("%.3f GiB", in(GiB))
	}
	return fmt.Sprintf("%.3f TiB", in(TiB))
}

// Signed spells a change in size: "+192.0 MiB", "-16.0 KiB" or "+0 bytes".
func Signed(change Bytes) string {
	if change < 0 {
		return change.String()
	}
	return "+" + change.String()
}
