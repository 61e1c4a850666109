package formats

// This file builds files for the tests, and reads them back.

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func npyWithDict(major byte, dict string, data []byte) []byte {
	file := append([]byte("\x93NUMPY"), major, 0)
	if major == 1 {
		file = little.AppendUint16(file, uint16(len(dict)))
	} else {
		file = little.AppendUint32(file, uint32(len(dict)))
	}
	return append(append(file, dict...), data...)
}

func npy(descr, shape string, data ...byte) []byte {
	return npyWithDict(1, fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': %s, }\n", descr, shape), data)
}

func idx(code byte, shape []int, data ...byte) []byte {
	file := []byte{0, 0, code, byte(len(shape))}
	for _, n := range shape {
		file = binary.BigEndian.AppendUint32(file, uint32(n))
	}
	return append(file, data...)
}

// packer is shared because making one costs far more than using it. No test here is parallel.
var packer = must(gzip.NewWriterLevel(nil, gzip.BestSpeed))

func gzipped(content []byte) []byte {
	var file bytes.Buffer
	w := packer
	w.Reset(&file)
	must(w.Write(content))
	must(0, w.Close())
	return file.Bytes()
}

type entry struct {
	name    string
	content []byte
}

func zipped(method uint16, entries ...entry) []byte {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for _, e := range entries {
		must(must(w.CreateHeader(&zip.FileHeader{Name: e.name, Method: method})).Write(e.content))
	}
	must(0, w.Close())
	return file.Bytes()
}

// zippedRaw believes whatever the header says.
func zippedRaw(header zip.FileHeader, content []byte) []byte {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	must(must(w.CreateRaw(&header)).Write(content))
	must(0, w.Close())
	return file.Bytes()
}

func writeFile(t testing.TB, name string, content []byte) string {
	path := filepath.Join(t.TempDir(), name)
	must(0, os.WriteFile(path, content, 0o600))
	return path
}

// loaded is an Array with its data read.
type loaded struct {
	Name, DType string
	Shape       []int
	ColumnMajor bool
	Hex         string
}

type collector []loaded

// add allocates what the header claims and fills it, as a real caller does.
func (c *collector) add(a *Array) error {
	size := a.DType.Size()
	for _, n := range a.Shape {
		size *= n
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(a.Data, data); err != nil {
		return err
	}
	if extra, _ := io.Copy(io.Discard, a.Data); extra > 0 {
		panic("Data is longer than Shape says")
	}
	*c = append(*c, loaded{a.Name, a.DType.String(), a.Shape, a.ColumnMajor, hex.EncodeToString(data)})
	return nil
}

func readBytes(name string, file []byte) (got collector, err error) {
	err = read(name, newSource(bytes.NewReader(file), int64(len(file))), eitherKind, got.add)
	return got, err
}

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Errorf(string, ...any)
}

func checkArrays(t failer, got []loaded, err error, want ...loaded) {
	t.Helper()
	if err != nil || len(got)+len(want) > 0 && !reflect.DeepEqual(got, want) {
		t.Errorf("got %.200v, %v\nwant %.200v", got, err, want)
	}
}

func checkError(t failer, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}
