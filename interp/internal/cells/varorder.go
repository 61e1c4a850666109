package cells

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
)

// orderVariables sorts the var declarations that a cell starts with as Go sorts those of a package:
// each after the ones that it needs, by way of functions too.
func (c *cell) orderVariables() {
	body := c.stmts.Decls[0].(*ast.FuncDecl).Body
	var specs []ast.Spec
	leading := 0
	for ; leading < len(body.List); leading++ {
		decl, ok := body.List[leading].(*ast.DeclStmt)
		if !ok {
			break
		}
		specs = append(specs, decl.Decl.(*ast.GenDecl).Specs...)
	}
	if !c.mayLookAhead(specs) {
		return
	}
	rank := c.initOrder(specs)
	slices.SortStableFunc(specs, func(a, b ast.Spec) int { return rank[a] - rank[b] })
	sorted := &ast.DeclStmt{Decl: &ast.GenDecl{TokPos: body.List[0].Pos(), Tok: token.VAR, Specs: specs}}
	body.List = slices.Replace(body.List, 0, leading, ast.Stmt(sorted))
}

// mayLookAhead reports whether a function, or an earlier one of specs, has the name of a later one in it.
func (c *cell) mayLookAhead(specs []ast.Spec) bool {
	seen := map[string]bool{}
	note := func(root ast.Node) {
		for n := range ast.Preorder(root) {
			if id, ok := n.(*ast.Ident); ok {
				seen[id.Name] = true
			}
		}
	}
	for i, spec := range specs {
		if slices.ContainsFunc(spec.(*ast.ValueSpec).Names, func(id *ast.Ident) bool { return seen[id.Name] }) {
			return true
		}
		if note(spec); i == 0 {
			note(c.decls)
		}
	}
	return false
}

// initOrder checks specs as a package's variables, and numbers those that have values, from one.
func (c *cell) initOrder(specs []ast.Spec) map[ast.Spec]int {
	defer func(own map[string]*definition) { c.own = own }(c.own)
	c.own = maps.Clone(c.own)
	specOf := map[token.Pos]ast.Spec{}
	for _, spec := range specs {
		for _, id := range spec.(*ast.ValueSpec).Names {
			c.define(id.Name, token.VAR)
			specOf[id.Pos()] = spec
		}
	}
	variables := *c.stmts
	variables.Decls = []ast.Decl{&ast.GenDecl{TokPos: specs[0].Pos(), Tok: token.VAR, Specs: specs}}
	prelude, _ := c.prelude()
	free := slices.DeleteFunc(slices.Clone(c.identifiers), func(name string) bool { return c.lookup(name) != nil })
	c.checkFiles([]*ast.File{c.parse(prelude), c.decls, &variables}, free, func(types.Error) bool { return true })
	rank := map[ast.Spec]int{}
	for i, initializer := range c.info.InitOrder {
		rank[specOf[initializer.Lhs[0].Pos()]] = i + 1
	}
	return rank
}
