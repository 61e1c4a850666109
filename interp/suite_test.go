package interp_test

import (
	"cmp"
	"context"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var runSlow = flag.Bool("slow", false, "also run the programs from GOROOT that are listed as slow")

// A suiteProgram is a program of Go's own, with what it prints when it is compiled.
type suiteProgram struct {
	name, path, want string
	dir              string // where it runs, if not in an empty folder
	withStderr       bool   // want is both streams exactly, not just stdout without the space around it
}

// An exception is a line of a list in testdata/goroot, whose README.md explains the kinds.
type exception struct{ kind, reason string }

func textOf(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func readExceptions(t *testing.T, path string) map[string]exception {
	manual := strings.Join(strings.Fields(textOf(t, "../docs/language.md")), " ")
	exceptions := map[string]exception{}
	for line := range strings.Lines(textOf(t, path)) {
		line, _, _ = strings.Cut(line, "#")
		fields := strings.Fields(line)
		if len(fields) == 0 {
			continue
		}
		if len(fields) < 3 {
			t.Fatalf("%s: want a name, a kind and a reason: %s", path, line)
		}
		e := exception{fields[1], strings.Join(fields[2:], " ")}
		if e.kind == "differs" && !strings.Contains(manual, e.reason) {
			t.Errorf("%s: docs/language.md does not say %q", fields[0], e.reason)
		}
		exceptions[fields[0]] = e
	}
	return exceptions
}

// runSuite runs programs two at a time. All but those in the list must pass, and no fewer than least.
func runSuite(t *testing.T, programs []suiteProgram, list string, least int) {
	exceptions := readExceptions(t, list)
	var (
		started, passed atomic.Int64
		running         sync.WaitGroup
	)
	slots := make(chan struct{}, 2)
	for _, program := range programs {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			t.Run(program.name, func(t *testing.T) {
				started.Add(1)
				if program.check(t, exceptions[program.name]) {
					passed.Add(1)
				}
			})
		})
	}
	running.Wait()
	t.Logf("%d of %d pass", passed.Load(), started.Load())
	if int(started.Load()) == len(programs) && int(passed.Load()) < least { // -run may have chosen a few
		t.Errorf("want at least %d to pass", least)
	}
}

// check fails t unless the program fares as expected, and reports whether it did what compiled Go does.
func (p suiteProgram) check(t *testing.T, expected exception) bool {
	if expected.kind == "toolchain" || expected.kind == "hangs" || expected.kind == "slow" && !*runSlow {
		t.Skip(expected.reason)
	}
	if expected.kind == "moved" {
		name, source := filepath.Base(p.name), textOf(t, p.path)
		agree(t, name, source, compile(t, map[string]string{name: source})[name])
		return !t.Failed()
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := interpreted(ctx, t, p.path)
	cmd.Stdout, cmd.Stderr, cmd.Dir = &stdout, &stderr, cmp.Or(p.dir, cmd.Dir)
	if p.withStderr {
		cmd.Stderr = &stdout
	}
	if err := cmd.Run(); cmd.ProcessState == nil || ctx.Err() != nil {
		t.Fatalf("it did not run to its end: %v\n%.2000s%.2000s", err, &stdout, &stderr)
	}
	got, want, status := stdout.String(), p.want, cmd.ProcessState.ExitCode()
	if !p.withStderr {
		got, want = strings.TrimSpace(got), strings.TrimSpace(want)
	}
	passed := status == 0 && got == want
	switch expected.kind {
	case "", "slow":
		if !passed {
			t.Errorf("gave (%v):\n%.2000s\n%.2000s\nwant:\n%.2000s", cmd.ProcessState, got, &stderr, want)
		}
	case "refused":
		if status != refused || !strings.Contains(got+stderr.String(), expected.reason) {
			t.Errorf("listed as refused with %q, but gave (%v):\n%.2000s\n%.2000s", expected.reason, cmd.ProcessState, got, &stderr)
		}
	case "differs":
		if passed || status == refused {
			t.Errorf("listed as differing, but gave (%v):\n%.2000s\n%.2000s", cmd.ProcessState, got, &stderr)
		}
	default:
		t.Errorf("unknown kind of exception %q", expected.kind)
	}
	return passed
}
