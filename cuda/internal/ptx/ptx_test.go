package ptx

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"testing/fstest"

	"github.com/gorepl/gorepl/cuda/internal/nvrtc"
	"github.com/gorepl/gorepl/internal/testenv"
)

const folder = "../../kernels"

var sources = os.DirFS(folder)

func allModules(t *testing.T) []Module {
	t.Helper()
	modules, err := Modules(sources)
	if err != nil || len(modules) == 0 {
		t.Fatalf("found %d modules: %v", len(modules), err)
	}
	return modules
}

func TestNothingIsStale(t *testing.T) {
	modules := allModules(t)
	for _, m := range modules {
		if !m.Fresh(sources) {
			t.Errorf("%s is stale: run go generate ./cuda", m.File())
		}
	}
	if files, _ := fs.Glob(sources, "ptx/*"); len(files) != len(modules) {
		t.Errorf("there are %d files for %d modules: run go generate ./cuda", len(files), len(modules))
	}
}

func TestAnyChangeMakesStale(t *testing.T) {
	m := Module{Source: "ramp"}
	inputs := []string{"ramp.cu", "layout.cuh", "types.cuh", m.File()}
	for _, changed := range append(inputs, "nothing") {
		copied := fstest.MapFS{}
		for _, name := range inputs {
			text, err := fs.ReadFile(sources, name)
			if err != nil {
				t.Fatal(err)
			}
			if name == changed {
				text = append(text, '\n')
			}
			copied[name] = &fstest.MapFile{Data: text}
		}
		if got := m.Fresh(copied); got != (changed == "nothing") {
			t.Errorf("after a change to %s, Fresh is %v", changed, got)
		}
	}
}

// ptxas 13 has dropped sm_60, so the assembler for it is the one inside NVRTC 12.0. That takes only
// source, so the test checks that what it assembled is the committed PTX.
func TestAssemblesForPascal(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles every module")
	}
	t.Parallel()
	compiler, err := nvrtc.Open(filepath.Join(testenv.Tools(t, "nvrtc12"), "lib", "libnvrtc.so.12"))
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range allModules(t) {
		got, err := m.Compile(sources, compiler)
		if err != nil {
			t.Fatal(err)
		}
		if want, _ := fs.ReadFile(sources, m.File()); !bytes.Equal(got, want) {
			t.Errorf("%s is not what NVRTC makes: delete it, and run go generate ./cuda", m.File())
		}
	}
}

func TestAssemblesForNewerCards(t *testing.T) {
	if testing.Short() {
		t.Skip("assembles every module")
	}
	t.Parallel()
	ptxas := filepath.Join(testenv.Tools(t, "cuda"), "bin", "ptxas")
	cubin := filepath.Join(t.TempDir(), "cubin")
	spills := regexp.MustCompile(`[1-9]\d* bytes spill`)
	for _, m := range allModules(t) {
		for _, arch := range []string{"sm_90", "sm_120"} {
			command := exec.CommandContext(t.Context(), ptxas, "--verbose", "--warning-as-error",
				"--gpu-name", arch, "--output-file", cubin, filepath.Join(folder, m.File()))
			if out, err := command.CombinedOutput(); err != nil || spills.Match(out) {
				t.Errorf("%s for %s fails, or spills registers: %v\n%s", m.File(), arch, err, out)
			}
		}
	}
}
