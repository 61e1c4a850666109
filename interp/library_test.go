package interp_test

import (
	"context"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gorepl/gorepl/interp/internal/library/std"
)

// introspective lists the only members of importable packages that a cell cannot use.
var introspective = []string{
	"runtime.Caller", "runtime.Callers", "runtime.CallersFrames", "runtime.FuncForPC", "runtime.MemProfile", "runtime.Stack",
	"runtime/debug.PrintStack", "runtime/debug.SetMaxStack", "runtime/debug.SetPanicOnFault", "runtime/debug.Stack",
	"testing.AllocsPerRun",
}

// The members come from the toolchain's library, so that a hole in our tables shows.
func TestWholeStandardLibraryIsUsable(t *testing.T) {
	if testing.Short() || !strings.HasPrefix(runtime.Version(), "go1.26") {
		t.Skip("compiles the whole library of Go 1.26")
	}
	out, err := exec.Command("go", "list", "-export", "-f", "{{.ImportPath}}={{.Export}}", "std").Output()
	if err != nil {
		t.Fatal(err)
	}
	exportFiles, count := map[string]string{}, 0
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), "=")
		exportFiles[path] = file
	}
	toolchain := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exportFiles[path]) })
	for _, path := range slices.Sorted(maps.Keys(exportFiles)) {
		if strings.Contains(path, "internal") || strings.HasPrefix(path, "vendor/") || path == "unsafe" || std.LeftOut[path] != "" {
			continue
		}
		pkg, err := toolchain.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(path, func(t *testing.T) { count += usePackage(t, pkg) })
	}
	t.Logf("%d uses", count)
}

// usePackage runs a cell that uses each exported member of pkg, and gives the number of uses.
func usePackage(t *testing.T, pkg *types.Package) int {
	s := newSession(t)
	run := func(statements ...string) error {
		return s.start(context.Background(), "func() {\n"+strings.Join(statements, "\n")+"\n}()")
	}
	s.expect(fmt.Sprintf("import p %q\nvar never bool\nfunc use(any) {}", pkg.Path()), "")
	var statements []string
	for _, name := range pkg.Scope().Names() {
		obj := pkg.Scope().Lookup(name)
		switch {
		case !obj.Exported():
		case slices.Contains(introspective, pkg.Path()+"."+name):
			if err := run(usesOf(obj)...); err == nil || !strings.Contains(err.Error(), "would describe the interpreter") {
				t.Errorf("%s: got %v, want a refusal", name, err)
			}
		default:
			statements = append(statements, usesOf(obj)...)
		}
	}
	if err := run(statements...); err != nil {
		t.Error(err)
		for _, statement := range statements {
			if err := run(statement); err != nil {
				t.Errorf("%s: %v", statement, err)
			}
		}
	}
	return len(statements)
}

// usesOf gives statements that use obj, a member of the package imported as p, and its methods and fields.
func usesOf(obj types.Object) []string {
	name, typ := "p."+obj.Name(), obj.Type()
	if iface, ok := typ.Underlying().(*types.Interface); ok && !iface.IsMethodSet() {
		return []string{fmt.Sprintf("{ type _[T %s] int }", name)}
	}
	if generic, ok := typ.(interface{ TypeParams() *types.TypeParamList }); ok && generic.TypeParams().Len() > 0 {
		var arguments []string
		for parameter := range generic.TypeParams().TypeParams() {
			arguments = append(arguments, typeArgument(parameter))
		}
		name += "[" + strings.Join(arguments, ", ") + "]"
	}
	switch obj.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("use(%s == %[1]s)", name)}
	case *types.Var:
		return []string{fmt.Sprintf("use(%s); use(&%[1]s)", name)}
	case *types.Func:
		return []string{fmt.Sprintf("use(%s); %s", name, deadCall(name, typ.(*types.Signature)))}
	}
	uses := []string{fmt.Sprintf("use(new(%s)); use(*new(%[1]s))", name)}
	receiver, pointer := name, typ
	if !types.IsInterface(typ) {
		receiver, pointer = "*"+name, types.NewPointer(typ)
	}
	for selection := range types.NewMethodSet(pointer).Methods() {
		if method := selection.Obj(); method.Exported() {
			bound := fmt.Sprintf("(*new(%s)).%s", name, method.Name())
			uses = append(uses, fmt.Sprintf("use((%s).%s); if never { use(%s) }; %s", receiver, method.Name(), bound, deadCall(bound, method.Type().(*types.Signature))))
		}
	}
	if fields, ok := typ.Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			if field.Exported() {
				uses = append(uses, fmt.Sprintf("use(new(%s).%s)", name, field.Name()))
			}
		}
	}
	return uses
}

// deadCall gives a call with zero arguments, which is compiled but not made.
func deadCall(function string, signature *types.Signature) string {
	var arguments []string
	for parameter := range signature.Params().Variables() {
		arguments = append(arguments, zeroOf(parameter.Type()))
	}
	if signature.Variadic() {
		arguments[len(arguments)-1] += "..."
	}
	return fmt.Sprintf("if never { %s(%s) }", function, strings.Join(arguments, ", "))
}

func zeroOf(typ types.Type) string {
	if parameter, ok := typ.(*types.TypeParam); ok {
		return "*new(" + typeArgument(parameter) + ")"
	}
	switch underlying := typ.Underlying().(type) {
	case *types.Struct, *types.Array:
		return "*new(" + types.TypeString(typ, (*types.Package).Name) + ")"
	case *types.Basic:
		switch info := underlying.Info(); {
		case info&types.IsBoolean != 0:
			return "false"
		case info&types.IsString != 0:
			return `""`
		case info&types.IsNumeric != 0:
			return "0"
		}
	}
	return "nil"
}

// typeArgument chooses a type that fits, for the constraints found in the standard library.
func typeArgument(parameter *types.TypeParam) string {
	switch constraint := parameter.Constraint().String(); {
	case strings.HasPrefix(constraint, "~[]"):
		return "[]int"
	case strings.HasPrefix(constraint, "~map["):
		return "map[int]int"
	case constraint == "error", constraint == "hash.Hash":
		return constraint
	}
	return "int"
}
