package interp_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorepl/gorepl/interp"
)

// refused is the exit status of the child process when a file does not compile.
const refused = 97

// TestMain doubles as a child process that runs one file, for programs that exit or use stderr.
func TestMain(m *testing.M) {
	if path := os.Getenv("INTERP_TEST_FILE"); path != "" {
		os.Exit(runFile(path))
	}
	os.Exit(m.Run())
}

func runFile(path string) int {
	os.Args = []string{path}
	_ = os.Unsetenv("INTERP_TEST_FILE")
	text, err := os.ReadFile(path)
	if err != nil {
		panic(err)
	}
	in, err := interp.New(interp.Config{Tracked: tracked})
	if err != nil {
		panic(err)
	}
	line := 1
	for _, source := range strings.SplitAfter(string(text), "\n// %%\n") {
		err := in.Run(context.Background(), interp.Cell{Name: path, Line: line, Dir: filepath.Dir(path), Source: source})
		if exit, ok := errors.AsType[*interp.ExitError](err); ok {
			return exit.Code
		} else if _, ok := errors.AsType[*interp.CompileError](err); ok {
			fmt.Fprintln(os.Stderr, err)
			return refused
		} else if err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 2
		}
		line += strings.Count(source, "\n")
	}
	return 0
}

// interpreted gives the command that runs the file at path in the interpreter.
func interpreted(ctx context.Context, t testing.TB, path string) *exec.Cmd {
	self, err := os.Executable()
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(ctx, self)
	cmd.Env, cmd.Dir, cmd.WaitDelay = append(os.Environ(), "INTERP_TEST_FILE="+path, "GORACE=atexit_sleep_ms=0"), t.TempDir(), time.Second
	return cmd
}

// tracked stands in for a tensor.
var tracked = reflect.TypeFor[*strings.Builder]()

// A session runs cells in this process, and records all that a user would see of each.
type session struct {
	*interp.Interpreter
	t     testing.TB
	cells int

	mu     sync.Mutex
	output *os.File
	read   int
}

func newSession(t testing.TB, builtins ...interp.Builtin) *session {
	output, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	stdout := os.Stdout
	os.Stdout = output
	t.Cleanup(func() {
		os.Stdout = stdout
		output.Close()
	})
	s := &session{t: t, output: output}
	s.Interpreter, err = interp.New(interp.Config{
		Builtins: builtins,
		Tracked:  tracked,
		Show:     func(v any, _ bool) { fmt.Fprintln(output, "=", v) },
		Warn:     func(err error) { fmt.Fprintln(output, err) },
	})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *session) start(ctx context.Context, source string) error {
	s.cells++
	return s.Run(ctx, interp.Cell{Name: fmt.Sprint("cell ", s.cells), Source: source, ShowResult: true})
}

// run gives what a cell prints and shows, and its error.
func (s *session) run(source string) string {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if err := s.start(ctx, source); err != nil {
		fmt.Fprintln(s.output, err)
	}
	return s.seen()
}

// seen gives the output since the last call.
func (s *session) seen() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	all, err := os.ReadFile(s.output.Name())
	if err != nil {
		s.t.Fatal(err)
	}
	all, s.read = all[s.read:], len(all)
	return strings.TrimSuffix(string(all), "\n")
}

func (s *session) expect(source, want string) {
	s.t.Helper()
	if got := s.run(source); got != want {
		s.t.Errorf("cell %d:\n%s\ngave:\n%s\nwant:\n%s", s.cells, source, got, want)
	}
}
