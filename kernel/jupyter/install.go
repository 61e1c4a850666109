package jupyter

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
)

// Install writes the kernelspec "gorepl" into a Jupyter data folder, and gives the folder that it made.
// Jupyter will start the kernel with command, followed by -f and a connection file.
func Install(dataDir string, command []string) (string, error) {
	spec, err := json.MarshalIndent(object{
		"argv":                    slices.Concat(command, []string{"-f", "{connection_file}"}),
		"display_name":            "Go (gorepl)",
		"language":                "go",
		"kernel_protocol_version": protocolVersion,
		// A signal goes to the whole process group, and so also stops the commands that a cell runs.
		"interrupt_mode": "signal",
		"metadata":       object{"debugger": false},
	}, "", "  ")
	if err != nil {
		return "", err
	}
	dir := filepath.Join(dataDir, "kernels", "gorepl")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	return dir, os.WriteFile(filepath.Join(dir, "kernel.json"), append(spec, '\n'), 0o644)
}

// UserDataDir gives the data folder that Jupyter reads for this user.
func UserDataDir() (string, error) {
	if dir := os.Getenv("JUPYTER_DATA_DIR"); dir != "" {
		return dir, nil
	}
	if dir := os.Getenv("XDG_DATA_HOME"); dir != "" && runtime.GOOS != "darwin" {
		return filepath.Join(dir, "jupyter"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	if runtime.GOOS == "darwin" {
		return filepath.Join(home, "Library", "Jupyter"), nil
	}
	return filepath.Join(home, ".local", "share", "jupyter"), nil
}

// PrefixDataDir gives the data folder that a Jupyter installed under prefix reads.
func PrefixDataDir(prefix string) string { return filepath.Join(prefix, "share", "jupyter") }

// SysPrefix gives Python's sys.prefix without running Python: the active virtual or conda environment,
// or else the prefix of the jupyter or python3 on PATH.
func SysPrefix() (string, error) {
	for _, name := range []string{"VIRTUAL_ENV", "CONDA_PREFIX"} {
		if prefix := os.Getenv(name); prefix != "" {
			return prefix, nil
		}
	}
	for _, name := range []string{"jupyter", "python3"} {
		// Version managers put shims on PATH, from a folder that is no prefix's bin.
		if path, err := exec.LookPath(name); err == nil && filepath.Base(filepath.Dir(path)) == "bin" {
			return filepath.Dir(filepath.Dir(path)), nil
		}
	}
	return "", errors.New("found no Python environment: activate one, or use --prefix")
}
