package formats

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/gorepl/gorepl/internal/device"
)

// A .npy file is this magic, two bytes of version, the length of a Python dict, that dict and the
// elements. The length takes two bytes in version 1, and four after that.
const npyMagic = "\x93NUMPY"

// maxNpyDict is far more than any type but a structured one needs.
const maxNpyDict = 1 << 20

func beginsNpy(head []byte) bool { return bytes.HasPrefix(head, []byte(npyMagic)) }

func readNpyHeader(r io.Reader) (header, error) {
	start := make([]byte, len(npyMagic)+2)
	if _, err := io.ReadFull(r, start); err != nil {
		return header{}, explain(err)
	}
	if !beginsNpy(start) {
		return header{}, fmt.Errorf("is not a .npy file: it starts with %q", start)
	}
	major, minor := start[len(npyMagic)], start[len(npyMagic)+1]
	if major < 1 || major > 3 || minor != 0 {
		return header{}, fmt.Errorf("is .npy version %d.%d, and gorepl reads 1.0, 2.0 and 3.0", major, minor)
	}
	lengthBytes := make([]byte, 4)
	width := min(2*int(major), 4)
	if _, err := io.ReadFull(r, lengthBytes[:width]); err != nil {
		return header{}, explain(err)
	}
	length := little.Uint32(lengthBytes)
	if length > maxNpyDict {
		return header{}, fmt.Errorf("claims a header of %d bytes, and the limit is %d", length, maxNpyDict)
	}
	dict := make([]byte, length)
	if _, err := io.ReadFull(r, dict); err != nil {
		return header{}, explain(err)
	}
	h, err := parseNpyDict(string(dict))
	h.size = int64(len(start) + width + len(dict))
	return h, err
}

var errStructured = errors.New("holds a structured array, which gorepl doesn't read: save each field as an array of its own")

// refusedKinds are NumPy's other kinds of element, by the first letter of their codes.
var refusedKinds = map[byte]string{
	'O': "an object array, which is a pickle that gorepl doesn't read: convert it with astype first",
	'c': "complex numbers, which gorepl lacks: save the real and imaginary parts apart",
	'S': "strings, not numbers",
	'U': "strings, not numbers",
	'M': "dates (datetime64): convert them with astype('int64')",
	'm': "durations (timedelta64): convert them with astype('int64')",
	'V': "raw bytes (void), not numbers",
}

// npyElement reads a type such as "<f4" or "|b1".
func npyElement(descr string) (element, error) {
	code := descr
	if descr != "" && strings.ContainsRune("<>|=", rune(descr[0])) {
		code = descr[1:]
	}
	e, known := elements[code]
	// NumPy has no bfloat16, and libraries that add it save it as two raw bytes with an order.
	// NumPy's own raw bytes have none.
	if descr == "<V2" || descr == ">V2" {
		e, known = element{dtype: device.BFloat16, size: 2}, true
	}
	switch {
	case known:
		e.bigEndian = descr[0] == '>'
		return e, nil
	case code == "f12" || code == "f16":
		return e, errors.New("holds long doubles, which gorepl lacks: convert them with astype('float64')")
	case code != "" && refusedKinds[code[0]] != "":
		return e, errors.New("holds " + refusedKinds[code[0]])
	}
	return e, fmt.Errorf("holds the unknown type %.40q", descr)
}

func checkNpy(a Output) error {
	if _, found := codeOf(elements, a.DType); !found {
		return fmt.Errorf("NumPy has no %v: convert it with As(tensor.Float32), or use .safetensors", a.DType)
	}
	return nil
}

// writeNpy writes version 1, whose header has room for any shape.
func writeNpy(w io.Writer, a Output) error {
	code, _ := codeOf(elements, a.DType)
	order := "<"
	if a.DType.Size() == 1 {
		order = "|"
	}
	shape := strings.ReplaceAll(strings.Trim(fmt.Sprint(a.Shape), "[]"), " ", ", ")
	if len(a.Shape) == 1 {
		shape += ","
	}
	dict := fmt.Sprintf("{'descr': '%s%s', 'fortran_order': False, 'shape': (%s), }", order, code, shape)
	const start, alignment = npyMagic + "\x01\x00", 64
	dict += strings.Repeat(" ", -(len(start)+2+len(dict)+1)&(alignment-1)) + "\n"
	if _, err := w.Write(append(little.AppendUint16([]byte(start), uint16(len(dict))), dict...)); err != nil {
		return err
	}
	return a.WriteData(w)
}
