package units

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestBytesString(t *testing.T) {
	for size, want := range map[Bytes]string{
		0: "0 bytes", 1: "1 byte", 1023: "1023 bytes", 16 * KiB: "16.0 KiB", MiB - 1: "1.0 MiB",
		825 * MiB / 2: "412.5 MiB", GiB - 1: "1.000 GiB", 18e9: "16.764 GiB", 2 * TiB: "2.000 TiB",
		-192 * MiB: "-192.0 MiB",
	} {
		if got := size.String(); got != want {
			t.Errorf("%d prints as %q, want %q", int64(size), got, want)
		}
	}
}

func TestParseLimit(t *testing.T) {
	for text, want := range map[string]Bytes{
		"": 0, " ": 0, "512MiB": 512 << 20, "2GB": 2e9, "2gb": 2e9, " 1.5 GiB ": 3 << 29, "4g": 4 << 30,
		"1000": 1000, "7 bytes": 7, "50%": 4 << 30, "12.5 %": 1 << 30, "100%": 8 << 30,
	} {
		limit, err := ParseLimit(text)
		if got := limit.Of(8 * GiB); err != nil || got != want {
			t.Errorf("ParseLimit(%q) is %d of 8 GiB, %v; want %d", text, got, err, want)
		}
	}
}

func TestParseLimitRefuses(t *testing.T) {
	for _, text := range []string{
		"lots", "-1GiB", "0", "0%", "101%", "1e3", "0x10", "NaN", "inf", "1,5GB", "1.2.3MB", "5 parsecs",
		"GiB", "%", "5%%", "0.1", "9999999999TiB",
	} {
		if _, err := ParseLimit(text); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("ParseLimit(%q): got %v, want an error that quotes it", text, err)
		}
	}
}

func TestPrintedSizesReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := Bytes(rapid.Int64Range(1, 1<<50).Draw(t, "size"))
		limit, err := ParseLimit(size.String())
		if got := limit.Of(0); err != nil || math.Abs(float64(got-size)) > 0.05*float64(size) {
			t.Fatalf("%v reads back as %d, %v", size, got, err)
		}
	})
}
