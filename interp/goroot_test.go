package interp_test

import (
	"go/build"
	"go/build/constraint"
	"go/doc"
	"go/format"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// goroot gives the toolchain's folder, or skips a test that cannot use it.
func goroot(t *testing.T) string {
	if testing.Short() {
		t.Skip("runs hundreds of programs")
	}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("some of the programs race on purpose, and many would be too slow")
	}
	if !strings.HasPrefix(runtime.Version(), "go1.26") {
		t.Skip("the exceptions are those of Go 1.26")
	}
	out, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	root := strings.TrimSpace(string(out))
	if _, err := os.Stat(filepath.Join(root, "test")); err != nil {
		t.Skip("this installation of Go comes without its tests:", err)
	}
	return root
}

func TestGorootRunTests(t *testing.T) {
	root := filepath.Join(goroot(t), "test")
	var programs []suiteProgram
	for _, dir := range []string{".", "ken", "chan", "interface", "typeparam", "fixedbugs"} {
		names, err := fs.Glob(os.DirFS(root), filepath.Join(dir, "*.go"))
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range names {
			path := filepath.Join(root, name)
			if !isRunTest(t, textOf(t, path)) {
				continue
			}
			want, err := os.ReadFile(strings.TrimSuffix(path, ".go") + ".out")
			if err != nil && !os.IsNotExist(err) {
				t.Fatal(err)
			}
			programs = append(programs, suiteProgram{name: name, path: path, want: string(want), withStderr: true})
		}
	}
	runSuite(t, programs, "testdata/goroot/run.txt", 840)
}

var (
	runDirective = regexp.MustCompile(`(?m)^// run\s*$`)
	buildLine    = regexp.MustCompile(`(?m)^//go:build .*`)
	netOrCgo     = regexp.MustCompile(`"(net|net/[a-z/]+|C)"`)
)

// isRunTest reports whether source is a program to run without arguments, the network or cgo.
func isRunTest(t *testing.T, source string) bool {
	head, _, _ := strings.Cut(source, "\npackage ")
	if !runDirective.MatchString(head) || netOrCgo.MatchString(source) {
		return false
	}
	line := buildLine.FindString(head)
	if line == "" {
		return true
	}
	condition, err := constraint.Parse(line)
	if err != nil {
		t.Fatal(err)
	}
	return condition.Eval(func(tag string) bool {
		return slices.Contains([]string{runtime.GOOS, runtime.GOARCH, "gc", "unix"}, tag) || strings.HasPrefix(tag, "go1.")
	})
}

// Examples that could use the network, other programs or files of their own are left out.
var (
	leftOutDir = regexp.MustCompile(`^(cmd|net|os|vendor|database|syscall|plugin|runtime|testing|embed|simd|log/syslog|crypto/tls)(/|$)|internal|testdata|json/(v2|jsontext)`)
	leftOutUse = regexp.MustCompile(`"(net|net/[a-z/]+|os/exec|os/signal|crypto/tls)"|testdata`)
)

func TestGorootExamples(t *testing.T) {
	root, scratch := filepath.Join(goroot(t), "src"), t.TempDir()
	t.Setenv("TZ", "America/Los_Angeles") // as the tests of package time have it
	var programs []suiteProgram
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, _ fs.DirEntry, err error) error {
		dir := filepath.Dir(name)
		if err != nil || leftOutDir.MatchString(dir) || !strings.HasSuffix(name, "_test.go") {
			return err
		}
		if ok, err := build.Default.MatchFile(filepath.Join(root, dir), filepath.Base(name)); !ok {
			return err
		}
		programs = append(programs, examplesIn(t, filepath.Join(root, name), dir, scratch)...)
		return nil
	})
	if err != nil || len(programs) == 0 {
		t.Fatal("no examples", err)
	}
	runSuite(t, programs, "testdata/goroot/examples.txt", (len(programs)*97+99)/100)
}

// examplesIn makes a program in scratch of each example that stands alone and has a fixed output.
func examplesIn(t *testing.T, path, importPath, scratch string) (programs []suiteProgram) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, path, nil, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	for _, example := range doc.Examples(file) {
		var source strings.Builder
		if example.Play == nil || example.Output == "" || example.Unordered ||
			format.Node(&source, fset, example.Play) != nil || leftOutUse.MatchString(source.String()) {
			continue
		}
		name := importPath + "/Example" + example.Name
		program := suiteProgram{name: name, path: filepath.Join(scratch, name+".go"), want: example.Output}
		if strings.Contains(source.String(), strconv.Quote(filepath.Base(path))) { // it reads its own source
			program.dir = filepath.Dir(path)
		}
		writeFile(t, program.path, source.String())
		programs = append(programs, program)
	}
	return programs
}
