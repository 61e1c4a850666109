package formats

import (
	"archive/zip"
	"encoding/hex"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// The seed is fixed so that a failure repeats. -rapid.seed=0 draws a new one.
func TestMain(m *testing.M) {
	must(0, flag.Set("rapid.seed", "1"))
	flag.Parse()
	if testing.Short() {
		must(0, flag.Set("rapid.checks", "50")) // of which rapid runs a fifth under -short
	}
	os.Exit(m.Run())
}

// A number is a type in a file, and the type that it must become.
type number struct {
	code      string // NumPy's
	idx       byte   // zero where IDX has no such type
	dtype     string
	dtypeSize int
}

var numbers = []number{
	{"u1", 0x08, "uint8", 1}, {"i1", 0x09, "int32", 4}, {"i2", 0x0b, "int32", 4}, {"i4", 0x0c, "int32", 4},
	{"f4", 0x0d, "float32", 4}, {"f8", 0x0e, "float64", 8}, {"f2", 0, "float16", 2}, {"i8", 0, "int64", 8},
	{"u2", 0, "int32", 4}, {"u4", 0, "int64", 8}, {"u8", 0, "int64", 8}, {"b1", 0, "bool", 1},
}

// drawElements gives the elements of a random array as a file has them, and what they must load as.
func drawElements(t *rapid.T, n number, bigEndian bool) (data []byte, want loaded) {
	shape := append([]int{}, rapid.SliceOfN(rapid.IntRange(0, 4), 0, 3).Draw(t, "shape")...)
	count := 1
	for _, length := range shape {
		count *= length
	}
	size := int(n.code[1] - '0')
	unused := 64 - 8*size
	var converted []byte
	for _, v := range rapid.SliceOfN(rapid.Int64(), count, count).Draw(t, "values") {
		bits := uint64(v) << unused >> unused & math.MaxInt64
		if n.code[0] == 'i' {
			bits = uint64(v << unused >> unused)
		}
		stored := little.AppendUint64(nil, bits)[:size]
		if bigEndian {
			slices.Reverse(stored)
		}
		if n.code == "b1" && bits != 0 {
			bits = 1
		}
		data = append(data, stored...)
		converted = append(converted, little.AppendUint64(nil, bits)[:n.dtypeSize]...)
	}
	return data, loaded{DType: n.dtype, Shape: shape, Hex: hex.EncodeToString(converted)}
}

func drawNpy(t *rapid.T) ([]byte, []loaded) {
	n := rapid.SampledFrom(numbers).Draw(t, "type")
	order := rapid.SampledFrom([]string{"<", ">", "=", ""}).Draw(t, "order")
	data, want := drawElements(t, n, order == ">")
	want.ColumnMajor = rapid.Bool().Draw(t, "column-major")
	var axes string
	for _, length := range want.Shape {
		axes += fmt.Sprint(length, ",")
	}
	fields := rapid.Permutation([]string{
		"'descr': '" + order + n.code + "'",
		"'fortran_order': " + map[bool]string{false: "False", true: "True"}[want.ColumnMajor],
		"'shape': (" + axes + ")",
	}).Draw(t, "fields")
	dict := "{" + strings.Join(fields, ", ") + "}" + strings.Repeat(" ", rapid.IntRange(0, 300).Draw(t, "padding"))
	return npyWithDict(rapid.ByteRange(1, 3).Draw(t, "version"), dict, data), []loaded{want}
}

func drawIDX(t *rapid.T) ([]byte, []loaded) {
	n := rapid.SampledFrom(numbers).Filter(func(n number) bool { return n.idx != 0 }).Draw(t, "type")
	data, want := drawElements(t, n, true)
	return idx(n.idx, want.Shape, data...), []loaded{want}
}

func drawNpz(t *rapid.T) (file []byte, want []loaded) {
	var entries []entry
	names := rapid.SliceOfNDistinct(rapid.StringMatching(`[a-cé./ ]{0,6}`), 0, 3, rapid.ID).Draw(t, "names")
	for _, name := range names {
		content, arrays := drawNpy(t)
		entries, want = append(entries, entry{name + ".npy", content}), append(want, named(name, arrays[0]))
	}
	return zipped(rapid.SampledFrom([]uint16{zip.Store, zip.Deflate}).Draw(t, "method"), entries...), want
}

// forAllFiles checks a property of well-formed files in every format, gzipped and not.
func forAllFiles(t *testing.T, property func(t *rapid.T, name string, file []byte, want []loaded)) {
	for name, draw := range map[string]func(*rapid.T) ([]byte, []loaded){"a.npy": drawNpy, "a.idx": drawIDX, "a.npz": drawNpz, "a.safetensors": drawSafetensors} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			file, want := draw(t)
			property(t, name, file, want)
			property(t, name+".gz", gzipped(file), want)
		}))
	}
}

func TestReadsWhatWasWritten(t *testing.T) {
	forAllFiles(t, func(t *rapid.T, _ string, file []byte, want []loaded) {
		got, err := readBytes("unnamed", file)
		checkArrays(t, got, err, want...)
	})
}

func TestCutOffAnywhereIsAnError(t *testing.T) {
	forAllFiles(t, func(t *rapid.T, name string, file []byte, _ []loaded) {
		got, err := readBytes(name, file[:rapid.IntRange(1, len(file)-1).Draw(t, "length")])
		checkError(t, err, "is cut off")
		if len(got) > 0 {
			t.Errorf("read %v first", got)
		}
	})
}

func TestDamagedGzipIsNeverMisread(t *testing.T) {
	forAllFiles(t, func(t *rapid.T, name string, file []byte, want []loaded) {
		if !strings.HasSuffix(name, ".gz") {
			return
		}
		file[rapid.IntRange(0, len(file)-1).Draw(t, "offset")] ^= rapid.ByteMin(1).Draw(t, "bits")
		if got, err := readBytes(name, file); err == nil { // the checksum doesn't cover gzip's own header
			checkArrays(t, got, err, want...)
		}
	})
}
