package modules

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// goEnv gives a setting of the go command: from the environment, or else from "go env -w".
func goEnv(name string) string {
	if value := os.Getenv(name); value != "" {
		return value
	}
	file := os.Getenv("GOENV")
	if dir, err := os.UserConfigDir(); file == "" && err == nil {
		file = filepath.Join(dir, "go", "env")
	}
	if file == "off" {
		return ""
	}
	text, _ := os.ReadFile(file) // few people have one
	for line := range strings.Lines(string(text)) {
		if value, ok := strings.CutPrefix(strings.TrimSpace(line), name+"="); ok {
			return value
		}
	}
	return ""
}

// goFlag gives the value of a flag in GOFLAGS.
func goFlag(name string) (value string) {
	for flag := range strings.FieldsSeq(goEnv("GOFLAGS")) {
		if v, ok := strings.CutPrefix(strings.TrimLeft(flag, "-"), name+"="); ok {
			value = v
		}
	}
	return value
}

func moduleCache() string {
	home, _ := os.UserHomeDir()
	gopath, _, _ := strings.Cut(goEnv("GOPATH"), string(filepath.ListSeparator))
	return cmp.Or(goEnv("GOMODCACHE"), filepath.Join(cmp.Or(gopath, filepath.Join(home, "go")), "pkg", "mod"))
}

// findUp gives the nearest file with this name in dir or above it, or "".
func findUp(dir, name string) string {
	for ; !isFile(filepath.Join(dir, name)); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
	return filepath.Join(dir, name)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// from makes a path that a file in dir mentions absolute.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
