package interp_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// compile builds each source as a program of its own with the Go toolchain, and gives their paths.
func compile(t *testing.T, sources map[string]string) map[string]string {
	dir, binaries := t.TempDir(), map[string]string{}
	writeFile(t, filepath.Join(dir, "go.mod"), "module programs\n\ngo 1.26\n")
	for name, source := range sources {
		writeFile(t, filepath.Join(dir, name, name+".go"), source)
		binaries[name] = filepath.Join(dir, "bin", name)
	}
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", "bin/", "./...")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	return binaries
}

func writeFile(t testing.TB, path, text string) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// agree checks that the interpreter does with source what its compiled binary does.
func agree(t *testing.T, name, source, binary string) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	path := filepath.Join(t.TempDir(), name+".go")
	writeFile(t, path, source)
	native, ours := exec.CommandContext(ctx, binary), interpreted(ctx, t, path)
	var stderr strings.Builder
	native.Dir, ours.Stderr = t.TempDir(), &stderr
	want, _ := native.Output() // its exit status is compared
	got, _ := ours.Output()
	if len(want) == 0 {
		t.Error("the compiled program prints nothing")
	}
	if string(got) != string(want) || ours.ProcessState.ExitCode() != native.ProcessState.ExitCode() {
		t.Errorf("gave (%v):\n%s%s\ncompiled, it gives (%v):\n%s", ours.ProcessState, got, &stderr, native.ProcessState, want)
	}
}

func TestProgramsAgreeWithGo(t *testing.T) {
	paths, err := filepath.Glob("testdata/programs/*.go")
	if err != nil || len(paths) == 0 {
		t.Fatal("no programs", err)
	}
	sources := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		sources[strings.TrimSuffix(filepath.Base(path), ".go")] = string(text)
	}
	for name, binary := range compile(t, sources) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			agree(t, name, sources[name], binary)
		})
	}
}
