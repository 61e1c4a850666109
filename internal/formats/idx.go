package formats

import (
	"encoding/binary"
	"fmt"
	"io"
)

// An IDX file, as MNIST comes in, is two zero bytes, a type, a number of axes, a uint32 for each
// axis and the elements, all big-endian.
var idxTypes = map[byte]string{0x08: "u1", 0x09: "i1", 0x0b: "i2", 0x0c: "i4", 0x0d: "f4", 0x0e: "f8"}

func beginsIDX(head []byte) bool {
	return len(head) >= 3 && head[0] == 0 && head[1] == 0 && idxTypes[head[2]] != ""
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
	h := header{size: int64(4 + 4*len(axes)), element: elements[idxTypes[magic[2]]], shape: make([]int, len(axes))}
	h.element.bigEndian = true
	for i, n := range axes {
		h.shape[i] = int(n)
	}
	return h, nil
}
