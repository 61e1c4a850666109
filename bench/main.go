// Bench prints gorepl's speed beside NumPy's, measured in one run with the same threads.
//
//	go run ./bench [-threads N] [-rounds N] [-only TEXT]
//	go run ./bench -jupyter [-rounds N]
//
// With -jupyter it times the kernel beside ipykernel instead.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/gorepl/gorepl/internal/cpu"
)

func main() {
	threads := flag.Int("threads", cpu.Threads(), "threads for each side")
	rounds := flag.Int("rounds", 3, "how often the sides take turns; each keeps its best time")
	only := flag.String("only", "", "time only the work whose name contains this")
	jupyter := flag.Bool("jupyter", false, "time the Jupyter kernel beside ipykernel instead")
	flag.Parse()
	log.SetFlags(0)
	if *threads < 1 || *rounds < 1 || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(os.Stdout, strconv.Itoa(*threads), *rounds, *only, *jupyter); err != nil {
		log.Fatal("bench: ", err)
	}
}

func run(out io.Writer, threads string, rounds int, only string, jupyter bool) error {
	root, err := output("go", "list", "-m", "-f", "{{.Dir}}")
	if err != nil {
		return err
	}
	tools := "python"
	if jupyter {
		tools = "jupyter"
	}
	python, err := findPython(root, tools)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "gorepl-bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	gorepl := filepath.Join(dir, "gorepl")
	if _, err := output("go", "build", "-o", gorepl, filepath.Join(root, "cmd", "gorepl")); err != nil {
		return err
	}
	if jupyter {
		table, err := output(python, filepath.Join(root, "bench", "time_kernels.py"), gorepl, strconv.Itoa(rounds))
		if err == nil {
			_, err = fmt.Fprintln(out, table)
		}
		return err
	}

	peer := filepath.Join(root, "bench", "time_numpy.py")
	about, err := output(python, peer, threads, "--describe")
	if err != nil {
		return err
	}
	commands := [2][]string{
		{gorepl, "run", "--device", "cpu", "--threads", threads, filepath.Join(root, "bench", "time_gorepl.go"), only},
		{python, peer, threads, only},
	}
	var best [2][]timing
	for range rounds {
		for side, command := range commands {
			text, err := output(command...)
			if err != nil {
				return err
			}
			if best[side], err = keepBest(best[side], text); err != nil {
				return err
			}
		}
	}
	table, err := compare(best[0], best[1])
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "gorepl on %s/%s, %s kernels, %s threads\n%s\n\n%s",
		runtime.GOOS, runtime.GOARCH, cpu.New().Kernels(), threads, about, table)
	return err
}

// findPython gives the Python of an environment that scripts/install-tools makes, and installs it if need be.
func findPython(root, environment string) (string, error) {
	tools := os.Getenv("GOREPL_TOOLS")
	if tools == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		tools = filepath.Join(home, ".cache", "gorepl-tools")
	}
	python := filepath.Join(tools, environment, "bin", "python")
	if _, err := os.Stat(python); err == nil {
		return python, nil
	}
	_, err := output(filepath.Join(root, "scripts", "install-tools"), environment)
	return python, err
}

// output runs a command without the variables that would steer OpenBLAS to another kernel.
func output(command ...string) (string, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "OPENBLAS_") })
	cmd.Stderr = os.Stderr
	text, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", strings.Join(command, " "), err)
	}
	return strings.TrimSpace(string(text)), nil
}
