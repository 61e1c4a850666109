package conformance

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestEveryOperationHasARow(t *testing.T) {
	exported := exportedOperations(t)
	known := append(each(table, func(op operation) string { return op.name }), notInTable...)
	for _, name := range exported {
		if !slices.Contains(known, name) {
			t.Errorf("%s needs a row in table_test.go, or a place in notInTable if it computes nothing", name)
		}
	}
	for _, op := range table {
		if !slices.Contains(exported, op.name) || len(op.cases) == 0 {
			t.Errorf("the row for %s has no operation or no cases", op.name)
		}
	}
}

// exportedOperations gives the functions of package tensor, and the methods of Tensor and Maker.
func exportedOperations(t *testing.T) (names []string) {
	paths, err := filepath.Glob("../*.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for _, decl := range file.Decls {
			if f, ok := decl.(*ast.FuncDecl); ok && f.Name.IsExported() && (f.Recv == nil || isTensorOrMaker(f.Recv.List[0].Type)) {
				names = append(names, f.Name.Name)
			}
		}
	}
	return names
}

func isTensorOrMaker(receiver ast.Expr) bool {
	if pointer, ok := receiver.(*ast.StarExpr); ok {
		receiver = pointer.X
	}
	name, ok := receiver.(*ast.Ident)
	return ok && (name.Name == "Tensor" || name.Name == "Maker")
}
