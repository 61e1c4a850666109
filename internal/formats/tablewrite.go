package formats

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/x448/float16"

	"github.com/gorepl/gorepl/internal/device"
)

// maxColumns keeps a written row, at up to 25 bytes a cell, within maxLine.
const maxColumns = maxLine / 32

func checkTable(a Output) error {
	switch {
	case len(a.Shape) > 2:
		return fmt.Errorf("a table can't hold shape %v: reshape it to two axes, or use .npy", a.Shape)
	case len(a.Shape) == 2 && a.Shape[1] > maxColumns:
		return fmt.Errorf("a table can't hold more than %d columns: use .npy", maxColumns)
	case slices.Contains(a.Shape, 0):
		return fmt.Errorf("a table can't hold the empty shape %v: use .npy", a.Shape)
	}
	return nil
}

// tableWriter writes no header. A vector becomes a column, as with numpy.savetxt.
func tableWriter(separator byte) func(io.Writer, Output) error {
	return func(w io.Writer, a Output) error {
		columns, written := 1, 0
		if len(a.Shape) == 2 {
			columns = a.Shape[1]
		}
		return writeConverted(w, a, func(out, element []byte) []byte {
			out = appendNumber(out, a.DType, element)
			if written++; written%columns == 0 {
				return append(out, '\n')
			}
			return append(out, separator)
		})
	}
}

func appendNumber(out []byte, dtype device.DType, raw []byte) []byte {
	switch dtype {
	case device.Float64:
		return appendFloat(out, math.Float64frombits(little.Uint64(raw)), 64)
	case device.Float32:
		return appendFloat(out, float64(math.Float32frombits(little.Uint32(raw))), 32)
	case device.Float16:
		return appendFloat(out, float64(float16.Frombits(little.Uint16(raw)).Float32()), 64)
	case device.BFloat16:
		return appendFloat(out, float64(math.Float32frombits(uint32(little.Uint16(raw))<<16)), 64)
	case device.Int64:
		return strconv.AppendInt(out, int64(little.Uint64(raw)), 10)
	case device.Int32:
		return strconv.AppendInt(out, int64(int32(little.Uint32(raw))), 10)
	default:
		return strconv.AppendInt(out, int64(raw[0]), 10)
	}
}

// appendFloat gives the fewest digits that tell v from other floats of so many bits, as Python does.
func appendFloat(out []byte, v float64, bits int) []byte {
	switch size := math.Abs(v); {
	case math.IsNaN(v):
		return append(out, "nan"...)
	case math.IsInf(v, 1):
		return append(out, "inf"...)
	case math.IsInf(v, -1):
		return append(out, "-inf"...)
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.AppendFloat(out, v, 'e', -1, bits)
	}
	return strconv.AppendFloat(out, v, 'f', -1, bits)
}
