package kernel

import (
	"cmp"
	"go/ast"
	"go/build"
	"go/doc"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gorepl/gorepl/kernel/symbols"
)

// A Completer helps with a cell that is being typed. Session is one. Offsets are in bytes, and both
// methods may be called while a cell runs.
type Completer interface {
	// Complete lists what could finish the name before cursor.
	Complete(source string, cursor int) Completion
	// Inspect gives the signature and documentation of the name at cursor, or of the call round it.
	Inspect(source string, cursor int) (text string, found bool)
}

// Completion is the names that could replace the source from Start to End.
type Completion struct {
	Start, End int
	Matches    []Match
}

// Match is one name.
type Match struct {
	Text      string
	Kind      string // "function", "method", "variable", "field", "constant", "type", "package" or "keyword"
	Signature string
}

// Complete implements Completer.
func (s *Session) Complete(source string, cursor int) Completion {
	start, names := s.interpreter.Complete(source, cursor)
	completion := Completion{Start: start, End: min(max(cursor, 0), len(source))}
	for _, name := range names {
		completion.Matches = append(completion.Matches, Match{name.Text, name.Kind, name.Signature})
	}
	return completion
}

// Inspect implements Completer.
func (s *Session) Inspect(source string, cursor int) (string, bool) {
	name, ok := s.interpreter.Describe(source, cursor)
	if !ok {
		return "", false
	} else if name.Package == "gorepl" {
		return s.document(name.Text), true
	}
	if page, ok := symbols.Doc(path.Base(name.Package) + "." + name.Member); ok {
		return strings.TrimSpace(page), true
	}
	return strings.TrimSpace(name.Signature + "\n\n" + cmp.Or(name.Doc, standardDoc(name.Package, name.Member))), true
}

// standardDoc gives the comment on a function, type or method of the standard library, if Go's
// source is installed.
func standardDoc(importPath, member string) string {
	if importPath == "" || build.Default.GOROOT == "" {
		return ""
	}
	found, err := build.ImportDir(filepath.Join(build.Default.GOROOT, "src", importPath), 0)
	if err != nil {
		return ""
	}
	fset := token.NewFileSet()
	var files []*ast.File
	for _, name := range found.GoFiles {
		if file, err := parser.ParseFile(fset, filepath.Join(found.Dir, name), nil, parser.ParseComments); err == nil {
			files = append(files, file)
		}
	}
	pkg, err := doc.NewFromFiles(fset, files, importPath)
	if err != nil {
		return ""
	}
	comments := map[string]string{}
	add := func(prefix string, funcs []*doc.Func, values []*doc.Value) {
		for _, f := range funcs {
			comments[prefix+f.Name] = f.Doc
		}
		for _, v := range values {
			for _, name := range v.Names {
				comments[name] = v.Doc
			}
		}
	}
	add("", pkg.Funcs, slices.Concat(pkg.Consts, pkg.Vars))
	for _, t := range pkg.Types {
		comments[t.Name] = t.Doc
		add("", t.Funcs, slices.Concat(t.Consts, t.Vars))
		add(t.Name+".", t.Methods, nil)
	}
	return comments[member]
}
