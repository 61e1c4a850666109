// Package nvrtc binds NVIDIA's run-time compiler, without cgo.
package nvrtc

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// Library is a loaded libnvrtc.
type Library struct {
	Major, Minor  int
	Architectures []int // that it compiles for, such as 90, in ascending order

	version     func(major, minor *int32) int32
	errorString func(result int32) string
	create      func(program *uintptr, source, name string, headers int32, texts, names **byte) int32
	destroy     func(program *uintptr) int32
	compile     func(program uintptr, options int32, texts **byte) int32
	countArchs  func(count *int32) int32
	listArchs   func(archs *int32) int32
	addName     func(program uintptr, expression string) int32
	lowerName   func(program uintptr, expression string, lowered **byte) int32

	log, ptx, cubin output
}

// output is the pair of calls that fetch one product of a compilation.
type output struct {
	size func(program uintptr, size *uint64) int32
	get  func(program uintptr, into *byte) int32
}

func (l *Library) symbols() map[string]any {
	return map[string]any{
		"nvrtcVersion":              &l.version,
		"nvrtcGetErrorString":       &l.errorString,
		"nvrtcCreateProgram":        &l.create,
		"nvrtcDestroyProgram":       &l.destroy,
		"nvrtcCompileProgram":       &l.compile,
		"nvrtcGetNumSupportedArchs": &l.countArchs,
		"nvrtcGetSupportedArchs":    &l.listArchs,
		"nvrtcAddNameExpression":    &l.addName,
		"nvrtcGetLoweredName":       &l.lowerName,
		"nvrtcGetProgramLogSize":    &l.log.size,
		"nvrtcGetProgramLog":        &l.log.get,
		"nvrtcGetPTXSize":           &l.ptx.size,
		"nvrtcGetPTX":               &l.ptx.get,
		"nvrtcGetCUBINSize":         &l.cubin.size,
		"nvrtcGetCUBIN":             &l.cubin.get,
	}
}

// Open loads the libnvrtc at path.
func Open(path string) (*Library, error) {
	handle, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, fmt.Errorf("loading NVRTC: %w", err)
	}
	l := new(Library)
	for name, function := range l.symbols() {
		address, err := purego.Dlsym(handle, name)
		if err != nil {
			return nil, fmt.Errorf("loading NVRTC: %w", err)
		}
		purego.RegisterFunc(function, address)
	}
	var major, minor int32
	if err := l.check(l.version(&major, &minor)); err != nil {
		return nil, err
	}
	l.Major, l.Minor = int(major), int(minor)
	if err := l.readArchitectures(); err != nil {
		return nil, err
	}

	// NVRTC opens its builtins by bare name, which finds them beside it only once they are loaded.
	// If they are not there they may still be on the loader's path, and compiling says so if not.
	builtins := fmt.Sprintf("libnvrtc-builtins.so.%d.%d", major, minor)
	_, _ = purego.Dlopen(filepath.Join(filepath.Dir(path), builtins), purego.RTLD_NOW|purego.RTLD_LOCAL)
	return l, nil
}

func (l *Library) readArchitectures() error {
	var count int32
	if err := l.check(l.countArchs(&count)); err != nil || count == 0 {
		return err
	}
	archs := make([]int32, count)
	err := l.check(l.listArchs(&archs[0]))
	for _, arch := range archs {
		l.Architectures = append(l.Architectures, int(arch))
	}
	return err
}

// Program is a CUDA C source with the headers that it may include, by name.
type Program struct {
	Name    string
	Source  string
	Headers map[string]string
	Options []string
	// Instance, if set, is a kernel template to instantiate, such as "scale<float>".
	Instance string
}

// Result is a compiled Program.
type Result struct {
	PTX      []byte
	Cubin    []byte // only for a real architecture, such as sm_60
	Warnings string
	Instance string // its mangled name
}

// Compile gives the compiler's errors in its own.
func (l *Library) Compile(p Program) (Result, error) {
	var pins runtime.Pinner
	defer pins.Unpin()
	var names, texts []string
	for name, text := range p.Headers {
		names, texts = append(names, name), append(texts, text)
	}
	var program uintptr
	result := l.create(&program, p.Source, p.Name, int32(len(names)), cStrings(&pins, texts), cStrings(&pins, names))
	if err := l.check(result); err != nil {
		return Result{}, err
	}
	defer l.destroy(&program)
	if p.Instance != "" {
		if err := l.check(l.addName(program, p.Instance)); err != nil {
			return Result{}, err
		}
	}

	failure := l.check(l.compile(program, int32(len(p.Options)), cStrings(&pins, p.Options)))
	text, err := l.fetch(program, l.log)
	log := string(bytes.TrimRight(text, "\x00"))
	if err := errors.Join(failure, err); err != nil {
		return Result{}, fmt.Errorf("%w\n%s", err, log)
	}
	ptx, err := l.fetch(program, l.ptx)
	if err != nil {
		return Result{}, err
	}
	var lowered *byte
	if p.Instance != "" {
		if err := l.check(l.lowerName(program, p.Instance, &lowered)); err != nil {
			return Result{}, err
		}
	}
	cubin, err := l.fetch(program, l.cubin)
	return Result{PTX: bytes.TrimRight(ptx, "\x00"), Cubin: cubin, Warnings: log, Instance: unix.BytePtrToString(lowered)}, err
}

func (l *Library) fetch(program uintptr, o output) ([]byte, error) {
	var size uint64
	if err := l.check(o.size(program, &size)); err != nil || size == 0 {
		return nil, err
	}
	text := make([]byte, size)
	return text, l.check(o.get(program, &text[0]))
}

func (l *Library) check(result int32) error {
	if result == 0 {
		return nil
	}
	return errors.New(l.errorString(result))
}

// cStrings makes an array of C strings that lasts until pins lets go.
func cStrings(pins *runtime.Pinner, texts []string) **byte {
	if len(texts) == 0 {
		return nil
	}
	array := make([]*byte, len(texts))
	for i, text := range texts {
		array[i] = &append([]byte(text), 0)[0]
		pins.Pin(array[i])
	}
	return &array[0]
}
