package library

import (
	"go/importer"
	"go/token"
	"go/types"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/gorepl/gorepl/interp/internal/library/generic"
	"github.com/gorepl/gorepl/interp/internal/library/std"
)

// needTheGeneratorsGo skips tests that hold the tables to the toolchain's own library.
func needTheGeneratorsGo(t *testing.T) {
	t.Helper()
	if !strings.HasPrefix(runtime.Version(), "go1.26") {
		t.Skip("the tables are those of Go 1.26")
	}
}

func TestWholeStandardLibraryImports(t *testing.T) {
	needTheGeneratorsGo(t)
	out, err := exec.Command("go", "list", "std").Output()
	if err != nil {
		t.Fatal(err)
	}
	l := New(token.NewFileSet())
	for path := range strings.FieldsSeq(string(out)) {
		if isInternal(path) || strings.HasPrefix(path, "vendor/") || std.LeftOut[path] != "" {
			continue
		}
		pkg := mustImport(t, l, path)
		if pkg.Path() != path || !pkg.Complete() || mustImport(t, l, path) != pkg {
			t.Errorf("%s: got %v, complete %v", path, pkg, pkg.Complete())
		}
	}
}

func TestRefusedImports(t *testing.T) {
	l := New(token.NewFileSet())
	for path, want := range map[string]string{
		"expvar":           "HTTP handler",
		"plugin":           "need cgo",
		"internal/poll":    "internal package",
		"example.com/pony": "not in the standard library",
		"":                 "not in the standard library",
		"fmt/../os":        "not in the standard library",
		"github.com/gorepl/gorepl/interp/internal/library/support": "internal package",
	} {
		if _, err := l.Import(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Import(%q): %v, want %q", path, err, want)
		}
	}
}

func TestAnyPackageMayComeFirst(t *testing.T) {
	for _, path := range importable() {
		l := New(token.NewFileSet())
		mustImport(t, l, path)
		lines := mustImport(t, l, "strings").Scope().Lookup("Lines").(*types.Func)
		seq := lines.Signature().Results().At(0).Type().(*types.Named)
		if iter := mustImport(t, l, "iter"); seq.Obj().Pkg() != iter || l.Source(iter) == nil {
			t.Errorf("after %s, strings.Lines has an iter.Seq of its own", path)
		}
	}
}

func isGeneric(obj types.Object) bool {
	t, ok := obj.Type().(interface{ TypeParams() *types.TypeParamList })
	return ok && t.TypeParams().Len() > 0
}

func TestEveryGenericHasSource(t *testing.T) {
	l := New(token.NewFileSet())
	for _, path := range importable() {
		scope := mustImport(t, l, path).Scope()
		for _, name := range scope.Names() {
			if obj := scope.Lookup(name); obj.Exported() && isGeneric(obj) && l.Source(obj.Pkg()) == nil {
				t.Errorf("%s.%s has no source", path, name)
			}
		}
	}
}

// signatures spells the exported functions and methods of pkg. Parameters called new or val count as one.
func signatures(pkg *types.Package) map[string]bool {
	all := map[string]bool{}
	add := func(obj types.Object) {
		if _, ok := obj.(*types.Func); ok && obj.Exported() {
			all[regexp.MustCompile(`\bnew\b`).ReplaceAllString(types.ObjectString(obj, nil), "val")] = true
		}
	}
	for _, name := range pkg.Scope().Names() {
		obj := pkg.Scope().Lookup(name)
		if !obj.Exported() || !isGeneric(obj) {
			continue
		}
		add(obj)
		if named, ok := obj.Type().(*types.Named); ok {
			for method := range named.Methods() {
				add(method)
			}
		}
	}
	return all
}

func TestSourcesHaveTheStandardSignatures(t *testing.T) {
	needTheGeneratorsGo(t)
	l, toolchain := New(token.NewFileSet()), importer.Default()
	for path := range generic.Packages {
		standard, err := toolchain.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		got, want := signatures(mustImport(t, l, path)), signatures(standard)
		for signature := range want {
			if !got[signature] {
				t.Errorf("missing: %s", signature)
			}
		}
		if len(got) != len(want) || len(got) == 0 {
			t.Errorf("%s has %d generic functions, want %d", path, len(got), len(want))
		}
	}
}

func TestSourcesNeedOnlyWhatTheInterpreterHas(t *testing.T) {
	l := New(token.NewFileSet())
	for path := range generic.Packages {
		mustImport(t, l, path)
		source := l.sources[path]
		for name, obj := range source.Info.Uses {
			if obj.Pkg() == types.Unsafe || l.isCompiled(obj.Pkg()) && isGeneric(obj) {
				t.Errorf("%v: uses %v", l.fset.Position(name.Pos()), obj)
			}
		}
		for _, name := range source.Package.Scope().Names() {
			if _, ok := source.Package.Scope().Lookup(name).(*types.Var); ok {
				t.Errorf("%s declares the variable %s", path, name)
			}
		}
	}
}

func TestPathFor(t *testing.T) {
	l := New(token.NewFileSet())
	for _, test := range []struct{ name, members, want string }{
		{"fmt", "Println", "fmt"},
		{"json", "", "encoding/json"},
		{"slices", "Sort", "slices"},
		{"atomic", "Pointer", "sync/atomic"},
		{"rand", "", "math/rand/v2"},
		{"rand", "Int Float64 N", "math/rand/v2"},
		{"rand", "Float64 Intn", "math/rand"},
		{"rand", "Intn Misspelt", "math/rand"},
		{"rand", "Misspelt", "math/rand/v2"},
		{"rand", "Read", "crypto/rand"},
		{"rand", "Read Seed", "math/rand"},
		{"rand", "Int Reader", "crypto/rand"},
		{"template", "New", "text/template"},
		{"template", "New HTML", "html/template"},
		{"scanner", "ErrorList", "go/scanner"},
		{"pprof", "Do", "runtime/pprof"},
		{"expvar", "Get", "expvar"},
		{"support", "Sort", ""},
		{"v2", "N", ""},
		{"x", "Add", ""},
	} {
		if got, ok := l.PathFor(test.name, strings.Fields(test.members)); got != test.want || ok != (got != "") {
			t.Errorf("PathFor(%s, %s) = %q, %v, want %q", test.name, test.members, got, ok, test.want)
		}
	}
}

func TestEverySharedNameIsRanked(t *testing.T) {
	l := New(token.NewFileSet())
	for _, path := range importable() {
		name := mustImport(t, l, path).Name()
		if got, _ := l.PathFor(name, nil); got != path && rivals[name] == nil {
			t.Errorf("%s and %s share a name", got, path)
		}
	}
}

func BenchmarkFirstImport(b *testing.B) {
	for _, path := range []string{"iter", "fmt", "slices", "sync", "os", "net/http"} {
		b.Run(path, func(b *testing.B) {
			for b.Loop() {
				mustImport(b, New(token.NewFileSet()), path)
			}
		})
	}
}
