// Every operator and numeric conversion that is left to yaegi, on edge values of every type.
// Each line of output is a digest of the results for one type.
package main

import (
	"fmt"
	"hash/fnv"
	"io/fs"
	"math"
	"time"
)

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

type float interface{ ~float32 | ~float64 }

var digest, count = fnv.New64(), 0

func put(x ...any) {
	count += len(x)
	fmt.Fprintln(digest, x...)
}

func report[T any]() {
	fmt.Printf("%T %d %x\n", *new(T), count, digest.Sum64())
	digest.Reset()
}

func compare[T integer | float | ~string](a, b T) {
	put(a == b, a != b, a < b, a <= b, a > b, a >= b, min(a, b), max(a, b), a+b)
	n := 0
	if a == b {
		n |= 1
	}
	if a != b {
		n |= 2
	}
	if a < b {
		n |= 4
	}
	if !(a <= b) {
		n |= 8
	}
	if a > b {
		n |= 16
	}
	if a >= b {
		n |= 32
	}
	put(n)
}

func integers[T integer]() {
	var values []T
	for _, u := range []uint64{0, 1, 2, 7, 63, 64, 127, 128, 255, 1 << 15, 1<<24 + 1, 1 << 31, 1<<32 - 1, 1<<60 + 1<<36 + 1, 1 << 63} {
		values = append(values, T(u), -T(u), T(u)-1)
	}
	for _, a := range values {
		put(-a, ^a, +a, a+3, 3-a, a*100, a/3, a%3, a&5, a|5, a^5, a&^5, a<<3, a>>3, a < 5, 5 < a, a == 0, a >= 127)
		put(int8(a), int16(a), int32(a), int64(a), uint8(a), uint16(a), uint32(a), uint64(a), uintptr(a), float32(a), float64(a), string(rune(a)))
		for _, b := range values {
			compare(a, b)
			put(a-b, a*b, a&b, a|b, a^b, a&^b, a<<uint64(b), a>>uint8(b))
			if b != 0 {
				put(a/b, a%b)
			}
			if b >= 0 {
				put(a<<b, a>>b, T(1)<<b)
			}
		}
	}
	report[T]()
}

func floats[T float]() {
	var values []T
	for _, f := range []float64{0, 1, 0.1, 1.5, 100.9, 1<<24 + 1, 1e-45, 5e-324, 3e38, 1e308, math.Inf(1), math.NaN()} {
		values = append(values, T(f), -T(f))
	}
	for _, a := range values {
		put(-a, a+0.1, 0.1-a, a*0.1, a/3, 1/a, a/0, a == 0.1, a < 0.1, float32(a), float64(a))
		if a > -128 && a < 128 {
			put(int8(a), int32(a), int64(a), uint8(a*a/128))
		}
		for _, b := range values {
			compare(a, b)
			put(a-b, a*b, a/b)
		}
	}
	report[T]()
}

func complexes[T complex64 | complex128]() {
	values := []T{0, 1, 1i, 0.1 + 0.3i, -2.5e30 + 1e-20i, T(complex(math.Inf(1), 0)), T(complex(math.NaN(), 1))}
	for _, a := range values {
		put(-a, a*2i, a == 1i, complex64(a), complex128(a))
		for _, b := range values {
			put(a+b, a-b, a*b, a/b, a == b, a != b)
		}
	}
	report[T]()
}

func main() {
	integers[int]()
	integers[int8]()
	integers[int16]()
	integers[int32]()
	integers[int64]()
	integers[uint]()
	integers[uint8]()
	integers[uint16]()
	integers[uint32]()
	integers[uint64]()
	integers[uintptr]()
	integers[time.Duration]()
	integers[fs.FileMode]()
	floats[float32]()
	floats[float64]()
	complexes[complex64]()
	complexes[complex128]()
	for _, a := range []string{"", "a", "ab", "\xff"} {
		put(a+"x", "x"+a, a < "aa", len(a))
		for _, b := range []string{"", "a", "b"} {
			compare(a, b)
		}
	}
	report[string]()
}
