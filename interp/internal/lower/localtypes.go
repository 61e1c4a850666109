package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// localTypes has what the runtime's names say of types that are declared inside functions.
type localTypes struct {
	// outer has the type arguments of the function, for one that is generic.
	outer map[*types.TypeName][]types.Type
	// declared has where each package's are, in order: the compiler numbers them so.
	declared map[*types.Package][]token.Pos
	syntax   func(*types.Package) []*ast.File
}

// number gives the number of a local type, or zero for another.
func (l *localTypes) number(obj *types.TypeName) int {
	pkg := obj.Pkg()
	if pkg == nil || pkg.Scope().Lookup(obj.Name()) == obj {
		return 0
	}
	if l.declared[pkg] == nil {
		for _, file := range l.syntax(pkg) {
			ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
				if spec, ok := n.(*ast.TypeSpec); ok && len(stack) > 2 && !spec.Assign.IsValid() {
					l.declared[pkg] = append(l.declared[pkg], spec.Name.Pos())
				}
				return true
			})
		}
	}
	return slices.Index(l.declared[pkg], obj.Pos()) + 1
}

// note finds the types that go/ssa has made for this instance of a generic function.
func (l *localTypes) note(fn *ssa.Function) {
	outermost := fn
	for outermost.Parent() != nil {
		outermost = outermost.Parent()
	}
	syntax := outermost.Syntax()
	if len(fn.TypeArgs()) == 0 || syntax == nil {
		return
	}
	var visit func(t types.Type)
	visit = func(t types.Type) {
		switch t := types.Unalias(t).(type) {
		case *types.Named:
			for arg := range t.TypeArgs().Types() {
				visit(arg)
			}
			if obj := t.Obj(); l.outer[obj] == nil && syntax.Pos() <= obj.Pos() && obj.Pos() < syntax.End() {
				l.outer[obj] = fn.TypeArgs()
				visit(t.Underlying())
			}
		case *types.Map:
			visit(t.Key())
			visit(t.Elem())
		case interface{ Elem() types.Type }:
			visit(t.Elem())
		case *types.Struct:
			for f := range t.Fields() {
				visit(f.Type())
			}
		}
	}
	for _, b := range fn.Blocks {
		for _, in := range b.Instrs {
			for _, operand := range in.Operands(nil) {
				if callee, ok := (*operand).(*ssa.Function); ok {
					for _, arg := range callee.TypeArgs() {
						visit(arg)
					}
				} else if *operand != nil {
					visit((*operand).Type())
				}
			}
		}
	}
}
