package tensor_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gorepl/gorepl/tensor"
)

func saveAndLoad(t *testing.T, name string, x *tensor.Tensor) *tensor.Tensor {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := tensor.Save(path, x); err != nil {
		t.Fatal(err)
	}
	loaded, err := tensor.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestSaveViews(t *testing.T) {
	for _, name := range []string{"x.npy", "X.NPY.GZ", "x-idx2-ubyte"} {
		expect(t, saveAndLoad(t, name, counting(2, 3).T()), f32, dims(3, 2), 0, 3, 1, 4, 2, 5)
		expect(t, saveAndLoad(t, name, counting(2, 1).Expand(2, 2)), f32, dims(2, 2), 0, 0, 1, 1)
		expect(t, saveAndLoad(t, name, counting(0, 3)), f32, dims(0, 3))
		expect(t, saveAndLoad(t, name, counting(4).Sum()), f32, dims(), 6)
	}
}

func TestSaveViewsOfManyPieces(t *testing.T) {
	const n = 300_000 // more than a piece
	x := counting(n, 2)
	for _, view := range []*tensor.Tensor{x, x.T(), x.Reshape(600, 1000).T()} {
		if got := saveAndLoad(t, "x.npy", view); !slices.Equal(got.Float32s(), view.Float32s()) {
			t.Errorf("shape %v changed", view.Shape())
		}
	}
}

func TestSaveAll(t *testing.T) {
	for _, name := range []string{"x.npz", "x.safetensors", "x.Safetensors.gz"} {
		path, all := filepath.Join(t.TempDir(), name), map[string]*tensor.Tensor{}
		for _, dtype := range allTypes {
			if dtype != bf16 || name != "x.npz" {
				all["layer/"+dtype.String()] = vector(dtype, 1, 1, 0, 1).Reshape(2, 2).T()
			}
		}
		if err := tensor.SaveAll(path, all); err != nil {
			t.Fatal(err)
		}
		got, err := tensor.LoadAll(path)
		if err != nil || len(got) != len(all) {
			t.Fatalf("got %v, %v", got, err)
		}
		for key, x := range all {
			expect(t, got[key], x.DType(), dims(2, 2), 1, 0, 1, 1)
		}
	}
}

func TestFailedSavesLeaveTheOldFile(t *testing.T) {
	x, freed, large := counting(2), counting(2), counting(1024, 1024)
	freed.Free()
	growth := watchMemory()
	one := func(x *tensor.Tensor) func(string) error {
		return func(path string) error { return tensor.Save(path, x) }
	}
	all := func(y *tensor.Tensor) func(string) error {
		return func(path string) error { return tensor.SaveAll(path, map[string]*tensor.Tensor{"a": x, "b": y}) }
	}
	for _, c := range []struct {
		name, cause string
		save        func(string) error
	}{
		{"x.npy", "freed", one(freed)}, {"x.npy", "nil", one(nil)}, {"x.npz", "use SaveAll", one(x)},
		{"x.npz", `array "b"`, all(freed)}, {"x.npy", "use Save", all(x)}, {"x.pt", ".npz .safetensors", all(x)},
	} {
		path := write(t, c.name, []byte("old"))
		if err := c.save(path); err == nil || !strings.Contains(err.Error(), c.cause) || !strings.HasPrefix(err.Error(), path) {
			t.Errorf("got %v, want %q", err, c.cause)
		}
		content, _ := os.ReadFile(path)
		if files, _ := os.ReadDir(filepath.Dir(path)); string(content) != "old" || len(files) != 1 {
			t.Errorf("%s: left %.20q among %v", c.cause, content, files)
		}
	}
	path := filepath.Join(t.TempDir(), "x.npy")
	if err := tensor.Save(path, freed); !errors.Is(err, tensor.ErrFreed) {
		t.Errorf("got %v, want ErrFreed", err)
	}
	if err := tensor.Save(path, large.T()); err != nil || growth() > 0 {
		t.Errorf("saving a view gave %v, with %v left behind", err, growth())
	}
	x.Free()
	large.Free()
}
