// Package generic holds the generic members of the standard library as source, for the interpreter.
//
// Each folder is one file that behaves as its namesake does; the tests here compare the two. As it
// is interpreted, it can't use unsafe, and it leaves loops to package support where it can. It
// declares no variables, so it needs no initialising. Of the other generic code it may use only
// that of cmp, iter and the like, which have no compiled part.
package generic

import "embed"

//go:embed */*.go
var files embed.FS

// Packages maps the import path of each package that has generic members to its name.
var Packages = map[string]string{
	"cmp":           "cmp",
	"crypto/hkdf":   "hkdf",
	"crypto/pbkdf2": "pbkdf2",
	"database/sql":  "sql",
	"errors":        "errors",
	"hash/maphash":  "maphash",
	"iter":          "iter",
	"maps":          "maps",
	"math/rand/v2":  "rand",
	"reflect":       "reflect",
	"runtime":       "runtime",
	"slices":        "slices",
	"sync":          "sync",
	"sync/atomic":   "atomic",
	"unique":        "unique",
	"weak":          "weak",
}

// Source returns the file for one of the import paths in Packages.
func Source(path string) ([]byte, error) {
	name := Packages[path]
	return files.ReadFile(name + "/" + name + ".go")
}
