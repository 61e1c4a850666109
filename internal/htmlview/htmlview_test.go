package htmlview

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gorepl/gorepl/internal/units"
)

func TestBarIsToScaleAndNeverWraps(t *testing.T) {
	html := string(Bar(Part{Name: "a", Bytes: 300}, Part{Name: "b", Bytes: 100}, Part{Name: "of b", Bytes: 50, Within: true}, Part{Name: "c"}))
	if got := widths(t, html); !slices.Equal(got, []float64{75, 25}) {
		t.Errorf("widths are %v", got)
	}
	rapid.Check(t, func(r *rapid.T) {
		var parts []Part
		for _, n := range rapid.SliceOfN(rapid.Int64Range(1, 1<<50), 1, 6).Draw(r, "sizes") {
			parts = append(parts, Part{Bytes: units.Bytes(n)})
		}
		var sum float64
		for _, width := range widths(t, string(Bar(parts...))) {
			if sum += width; width < 0.3 {
				r.Errorf("a part is %v%% wide", width)
			}
		}
		if sum < 99.9 || sum > 100.0001 {
			r.Errorf("widths add up to %v", sum)
		}
	})
}

func widths(t *testing.T, html string) (all []float64) {
	for _, rest := range strings.Split(html, "height:22px;width:")[1:] {
		number, _, _ := strings.Cut(rest, "%")
		width, err := strconv.ParseFloat(number, 64)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, width)
	}
	return all
}

func TestATinyBufferShowsInItsSegment(t *testing.T) {
	const size = 80 * units.MiB
	l := lookOf(Segment{Size: size, Spans: []Span{
		{0, size/4 + 512, Blue}, {size / 2, 512, Blue}, {size * 3 / 4, size / 4, Purple},
	}})
	want := []box{{Width: 25, Color: Blue}, {Gap: 25, Width: 1.25, Color: Blue}, {Gap: 23.75, Width: 25, Color: Purple}}
	if got := (strip{look: l}).Boxes(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestThousandsOfSegmentsMakeASmallMap(t *testing.T) {
	segments := slices.Repeat([]Segment{{Size: 2 * units.MiB}}, 5000)
	for i := range units.Bytes(1011) {
		segments = append(segments, Segment{Size: 3*units.MiB - i, Held: units.KiB, Spans: []Span{{0, units.KiB, Blue}}})
	}
	html := string(SegmentMap(segments))
	if len(html) > 10_000 || !strings.Contains(html, "5000 × 2.0 MiB") || !strings.Contains(html, "And 1000 more: 2.929 GiB in all, of which 1000.0 KiB") {
		t.Errorf("%d bytes: %.10000s", len(html), html)
	}
}

func TestChartIsSmallAndKeepsASpike(t *testing.T) {
	x, values := make([]float64, 100_001), make([]units.Bytes, 100_001)
	for i := range x {
		x[i], values[i] = float64(i), units.Bytes(i%7)
	}
	values[25_001] = 64 * units.MiB
	label := func(float64) string { return "" }
	html := string(Chart(x, label, Series{Color: Blue, Values: values}))
	if len(html) > 15_000 || !strings.Contains(html, " 200,0.0 ") || !strings.Contains(html, ">48.0 MiB<") {
		t.Errorf("%d bytes: %.15000s", len(html), html)
	}
	for _, x := range [][]float64{nil, {1}, {1, 1}} {
		if html := Chart(x, label, Series{Values: make([]units.Bytes, len(x))}); html != "" {
			t.Errorf("%v is drawn as %s", x, html)
		}
	}
}

func TestWritePage(t *testing.T) {
	path := filepath.Join(t.TempDir(), "page.html")
	if err := WritePage(path, "<b>.go", nil, errors.New("a < b\nnext")); err != nil {
		t.Fatal(err)
	}
	page, _ := os.ReadFile(path)
	for _, want := range []string{"<!DOCTYPE html>", "<title>Memory report: &lt;b&gt;.go</title>", "a &lt; b\nnext"} {
		if !strings.Contains(string(page), want) || strings.Count(string(page), "<section>") != 1 {
			t.Errorf("want one section and %q in %s", want, page)
		}
	}
	missing := filepath.Join(t.TempDir(), "missing", "page.html")
	if err := WritePage(missing, ""); !errors.Is(err, os.ErrNotExist) || !strings.Contains(err.Error(), missing) {
		t.Errorf("got %v", err)
	}
}

func TestStairsFollowTheLine(t *testing.T) {
	// Level at a quarter of the height for 23 columns, then up to the top in two.
	got := stairs([]float64{0, 23, 25}, []units.Bytes{100, 100, 400}, 400)
	if want := []stair{{92, 120, 2}, {4, 60, 62}, {4, 0, 62}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
