package kernel

import (
	"slices"
	"testing"

	"github.com/gorepl/gorepl/tensor"
)

// notes is an Output that keeps the lines after cells.
type notes []string

func (n *notes) Show(d Display) {
	if d.Note {
		*n = append(*n, d.Text)
	}
}

func (*notes) Warn(error) {}

func TestLineAfterACellNamesWhatMoved(t *testing.T) {
	u := newUser(t)
	var got notes
	u.Attach(&got)
	device := tensor.DefaultDevice().String()
	for _, c := range []struct{ source, want string }{
		{"old := tensor.Empty(1 << 20)", " +4.0 MiB → 4.0 MiB used, peak 4.0 MiB (+old)"},
		{"small := tensor.Empty(16)", ""},
		{"small = nil", ""},
		{"acts := []*tensor.Tensor{tensor.Empty(1 << 20), tensor.Empty(2 << 20)}; old = nil", " +8.0 MiB → 12.0 MiB used, peak 16.0 MiB (+acts, -old)"},
		{"tensor.Empty(1 << 20).Size()", " +0 bytes → 12.0 MiB used, peak 16.0 MiB"},
		{"undefined", ""},
		{`acts = nil; panic("failed")`, " -12.0 MiB → 0 bytes used, peak 12.0 MiB (-acts)"},
	} {
		got = nil
		_ = u.Run(t.Context(), Cell{Name: "cell 1", Source: c.source, Interactive: true})
		var want notes
		if c.want != "" {
			want = notes{device + c.want}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s\ngot  %q\nwant %q", c.source, got, want)
		}
	}

	got = nil
	u.run("old = tensor.Empty(1 << 20)")
	u.CellReport = false
	if err := u.Run(t.Context(), Cell{Name: "cell 2", Source: "old = nil", Interactive: true}); err != nil || got != nil {
		t.Errorf("with the line off, got %q, %v", got, err)
	}
}
