package cells

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/gorepl/gorepl/interp/internal/source"
)

// compileProgram compiles a file of package main. It sees none of the session's definitions, and
// makes none, but it has the builtins and automatic imports.
func (c *cell) compileProgram() *Compiled {
	file := c.parse(c.text.directive(1, 1) + c.text.Source)
	if file.Name.Name != "main" {
		c.fail(file.Name.Pos(), "package %s is not a main package", file.Name.Name)
	}
	c.paths = map[string]string{}
	c.readImports(file)
	taken := maps.Clone(c.paths)
	for _, name := range declaredNames(file) {
		taken[name] = name
	}
	c.guessImports(file)
	maps.DeleteFunc(c.paths, func(name, _ string) bool { return taken[name] != "" })
	c.dots = nil
	builtins := slices.DeleteFunc(source.Tokens(c.text.Source), func(name string) bool { return taken[name] != "" })
	c.checkFiles([]*ast.File{file}, builtins, func(err types.Error) bool { return !err.Pos.IsValid() && isUnused(err) })

	pkg := c.build()
	if pkg.Func("main") == nil {
		c.fail(file.Name.Pos(), "function main is undeclared in the main package")
	}
	compiled := &Compiled{Calls: append(c.initializers(), c.compiler.Slot(pkg.Func("init")), c.compiler.Slot(pkg.Func("main")))}
	for _, member := range pkg.Members {
		if g, ok := member.(*ssa.Global); ok && g.Object() != nil {
			t := g.Object().Type()
			compiled.Variables = append(compiled.Variables, Variable{g.Name(), c.Variable(g, c.compiler.Layout(t)), c.compiler.Describe(t)})
		}
	}
	slices.SortFunc(compiled.Variables, func(a, b Variable) int { return cmp.Compare(a.Name, b.Name) })
	c.lower()
	return compiled
}

func declaredNames(file *ast.File) (names []string) {
	for _, decl := range file.Decls {
		eachTypeOrConst(decl, func(id *ast.Ident, _ token.Token, _ ast.Node) { names = append(names, id.Name) })
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv == nil {
			names = append(names, fn.Name.Name)
		}
	}
	return names
}
