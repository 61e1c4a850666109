package formats

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
)

// An IDX file, as MNIST comes in, is two zero bytes, a type, a number of axes, a uint32 for each
// axis and the elements, all big-endian.
var idxTypes = map[byte]element{
	0x08: elements["u1"], 0x09: elements["i1"], 0x0b: elements["i2"],
	0x0c: elements["i4"], 0x0d: elements["f4"], 0x0e: elements["f8"],
}

var idxSuffixes = []string{".idx", "-ubyte"}

func beginsIDX(head []byte) bool {
	return len(head) >= 3 && head[0] == 0 && head[1] == 0 && idxTypes[head[2]].size > 0
}

func readIDXHeader(r io.Reader) (header, error) {
	magic := make([]byte, 4)
	if _, err := io.ReadFull(r, magic); err != nil {
		return header{}, explain(err)
	}
	if !beginsIDX(magic) {
		return header{}, fmt.Errorf("is not an IDX file of a known type: it starts with % x", magic)
	}
	axes := make([]uint32, magic[3])
	if err := binary.Read(r, binary.BigEndian, axes); err != nil {
		return header{}, explain(err)
	}
	h := header{size: int64(4 + 4*len(axes)), element: idxTypes[magic[2]], shape: make([]int, len(axes))}
	h.element.bigEndian = true
	for i, n := range axes {
		h.shape[i] = int(n)
	}
	return h, nil
}

func checkIDX(a Output) error {
	if _, found := codeOf(idxTypes, a.DType); !found {
		return fmt.Errorf("IDX has no %v, only uint8, int32, float32 and float64: convert it with As, or use .npy", a.DType)
	}
	if slices.ContainsFunc(a.Shape, func(n int) bool { return n > math.MaxUint32 }) {
		return fmt.Errorf("IDX can't hold shape %v: use .npy", a.Shape)
	}
	return nil
}

func writeIDX(w io.Writer, a Output) error {
	code, _ := codeOf(idxTypes, a.DType)
	head := []byte{0, 0, code, byte(len(a.Shape))}
	for _, n := range a.Shape {
		head = binary.BigEndian.AppendUint32(head, uint32(n))
	}
	if _, err := w.Write(head); err != nil {
		return err
	}
	return writeConverted(w, a, func(out, element []byte) []byte {
		for _, b := range slices.Backward(element) {
			out = append(out, b)
		}
		return out
	})
}
