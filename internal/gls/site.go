package gls

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
)

// Site is a place in the user's code. It is never changed, and holds nothing else alive.
type Site struct {
	File     string // "cell 3" or "train.go"
	Line     int
	Function string // empty at the top level of a cell
}

// String gives "cell 3:2" or "train.go:14".
func (s *Site) String() string {
	if s == nil {
		return "unknown line"
	}
	return fmt.Sprintf("%s:%d", s.File, s.Line)
}

// Here gives the user's line that the calling goroutine is running, or nil. In a compiled program
// that is the nearest caller outside gorepl's libraries.
func Here() *Site { return Current().Here() }

// Here is like the function Here, for a caller that has its state already. s may be nil.
func (s *State) Here() *Site {
	if s != nil && s.Code != nil {
		return s.Code.Site()
	}
	var pcs [16]uintptr
	for _, pc := range pcs[:runtime.Callers(2, pcs[:])] {
		if site := compiledSite(pc); site != nil {
			return site
		}
	}
	return nil
}

var compiledSites sync.Map // a program counter to its *Site, which is nil inside the libraries

func compiledSite(pc uintptr) *Site {
	if known, ok := compiledSites.Load(pc); ok {
		return known.(*Site)
	}
	var site *Site
	if frame, _ := runtime.CallersFrames([]uintptr{pc}).Next(); !inLibrary(frame) {
		site = &Site{File: filepath.Base(frame.File), Line: frame.Line, Function: frame.Function}
	}
	compiledSites.Store(pc, site)
	return site
}

func inLibrary(frame runtime.Frame) bool {
	path, ours := strings.CutPrefix(frame.Function, "github.com/gorepl/gorepl/")
	if !ours {
		return strings.HasPrefix(frame.Function, "runtime.")
	}
	return !strings.HasSuffix(frame.File, "_test.go") && !strings.HasPrefix(path, "examples/")
}
