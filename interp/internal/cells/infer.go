package cells

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/gorepl/gorepl/interp/internal/source"
)

// infer checks the statements with their variables as locals, which gives each its type and gives
// "x := x + 1" its meaning. It then makes the variables global, and their definitions assignments.
func (c *cell) infer(showResult bool) {
	main := c.stmts.Decls[0].(*ast.FuncDecl).Body
	var final *ast.ExprStmt
	if n := len(main.List); n > 0 {
		final, _ = main.List[n-1].(*ast.ExprStmt)
	}
	bare := false // the final expression could not be a statement in Go
	c.checkWithoutBodies(func(err types.Error) bool {
		found := final != nil && err.Pos == final.Pos() && strings.HasSuffix(err.Msg, "is not used")
		bare = bare || found
		return found
	})
	for _, fn := range c.functions() {
		if name := c.nameOf(fn); c.own[name] != nil {
			signature := c.info.Defs[fn.Name].(*types.Func).Signature()
			identity := c.spell(signature).text
			if signature.Recv() != nil {
				identity += c.spell(signature.Recv().Type()).text
			}
			c.keep(name, identity)
		}
	}
	var list []ast.Stmt
	declarations := 0 // how far into list the last var declaration is
	for _, statement := range main.List {
		if assign, ok := statement.(*ast.AssignStmt); ok && assign.Tok == token.DEFINE {
			list = append(list, c.globalize(assign.Lhs, assign.Rhs))
		} else if decl, ok := statement.(*ast.DeclStmt); ok {
			list = append(list, c.globalizeVar(decl.Decl.(*ast.GenDecl))...)
			declarations = len(list)
		} else if statement == final && (bare || showResult) {
			list = append(list, c.showFinal(final, showResult))
		} else {
			list = append(list, statement)
		}
	}
	for _, name := range slices.Backward(c.inits) {
		list = slices.Insert(list, declarations, call(name))
	}
	main.List = list
	c.keepMeanings()
}

// checkWithoutBodies leaves out the bodies of functions, which may use the cell's variables.
func (c *cell) checkWithoutBodies(allow func(types.Error) bool) {
	for _, fn := range c.functions() {
		defer func(body *ast.BlockStmt) { fn.Body = body }(fn.Body)
		fn.Body = nil
	}
	c.check(func(err types.Error) bool {
		return isUnused(err) || allow(err) || strings.Contains(err.Msg, "missing function body") || strings.Contains(err.Msg, "must have a body")
	})
}

// keepMeanings renames what the statements used under a name that is now one of the cell's variables.
func (c *cell) keepMeanings() {
	for id, obj := range c.info.Uses {
		now := c.own[id.Name]
		if now == nil || now.kind != token.VAR || id.Pos() < c.stmts.FileStart || id.Pos() >= c.stmts.FileEnd {
			continue
		}
		if d := c.definitionOf(obj); d != nil && d != now {
			id.Name = d.unique()
		} else if imported, ok := obj.(*types.PkgName); ok {
			id.Name = c.packageName(imported.Imported())
		} else if c.isPredeclared(obj) {
			c.predeclared[id] = true
		}
	}
}

func call(name string, args ...ast.Expr) ast.Stmt {
	return &ast.ExprStmt{X: &ast.CallExpr{Fun: ast.NewIdent(name), Args: args}}
}

func assignment(to string, tok token.Token, from string) ast.Stmt {
	return &ast.AssignStmt{Lhs: []ast.Expr{ast.NewIdent(to)}, Tok: tok, Rhs: []ast.Expr{ast.NewIdent(from)}}
}

func (c *cell) globalizeVar(decl *ast.GenDecl) (list []ast.Stmt) {
	for _, spec := range decl.Specs {
		var names []ast.Expr
		for _, id := range spec.(*ast.ValueSpec).Names {
			names = append(names, id)
		}
		if slices.ContainsFunc(names, func(x ast.Expr) bool { return x.(*ast.Ident).Name != "_" }) {
			list = append(list, c.globalize(names, spec.(*ast.ValueSpec).Values))
		} else {
			list = append(list, &ast.DeclStmt{Decl: &ast.GenDecl{TokPos: spec.Pos(), Tok: token.VAR, Specs: []ast.Spec{spec}}})
		}
	}
	return list
}

// globalize makes "{ t := x; t = e; bind(i); x = t }" of "x := e". The first part gives t its type.
func (c *cell) globalize(names, values []ast.Expr) ast.Stmt {
	var defined []*definition
	var before, after []ast.Stmt
	for i, x := range names {
		id := x.(*ast.Ident)
		if c.info.Defs[id] == nil || id.Name == "_" {
			continue
		} else if c.own[id.Name] != nil {
			c.fail(id.Pos(), "%s redeclared in this cell", id.Name)
		}
		s, temporary := c.spell(c.info.Defs[id].Type()), id.Name+source.Mark
		c.define(id.Name, token.VAR)
		d := c.keep(id.Name, s.text)
		d.spelling = spelling{text: "var " + d.unique() + " " + s.text, dependencies: s.dependencies}
		defined, c.values[d] = append(defined, d), values
		names[i] = &ast.Ident{Name: temporary, NamePos: id.Pos()}
		before, after = append(before, assignment(temporary, token.DEFINE, id.Name)), append(after, assignment(id.Name, token.ASSIGN, temporary))
	}
	bind := call(bindName, &ast.BasicLit{Kind: token.INT, Value: strconv.Itoa(len(c.bound))})
	if c.bound = append(c.bound, defined); values == nil {
		return bind
	}
	evaluate := &ast.AssignStmt{Lhs: names, Tok: token.ASSIGN, TokPos: names[0].Pos(), Rhs: values}
	return &ast.BlockStmt{List: slices.Concat(before, []ast.Stmt{evaluate, bind}, after)}
}

// showFinal gives the statement that evaluates a cell's final expression and, if asked, shows it.
func (c *cell) showFinal(final *ast.ExprStmt, show bool) ast.Stmt {
	tv := c.info.Types[final.X]
	if !tv.IsValue() || c.isPrint(final.X) {
		return final
	}
	if tv.IsNil() {
		final.X = &ast.CallExpr{Fun: &ast.InterfaceType{Interface: final.Pos(), Methods: &ast.FieldList{}}, Args: []ast.Expr{final.X}}
	}
	results := []types.Type{tv.Type}
	if tuple, ok := tv.Type.(*types.Tuple); ok {
		results = nil
		for v := range tuple.Variables() {
			results = append(results, v.Type())
		}
	}
	evaluate := &ast.AssignStmt{Tok: token.DEFINE, TokPos: final.Pos(), Rhs: []ast.Expr{final.X}}
	block := &ast.BlockStmt{List: []ast.Stmt{evaluate}}
	for i, t := range results {
		name := fmt.Sprint(source.Mark, "v", i)
		evaluate.Lhs = append(evaluate.Lhs, &ast.Ident{Name: name, NamePos: final.Pos()})
		if show && types.Identical(t, errorType) {
			block.List = append(block.List, call(showErrorName, ast.NewIdent(name)))
		} else if show {
			block.List = append(block.List, call(showName, ast.NewIdent(name)))
		}
	}
	return block
}

var errorType = types.Universe.Lookup("error").Type()

// isPrint reports whether x is a call whose result is only a count of the bytes that it wrote.
func (c *cell) isPrint(x ast.Expr) bool {
	call, ok := ast.Unparen(x).(*ast.CallExpr)
	if !ok {
		return false
	}
	selector, ok := call.Fun.(*ast.SelectorExpr)
	if !ok {
		return false
	}
	fn, ok := c.info.Uses[selector.Sel].(*types.Func)
	if !ok || fn.Pkg() == nil {
		return false
	}
	receiver := types.ExprString(selector.X)
	return fn.Pkg().Path() == "fmt" && (strings.HasPrefix(fn.Name(), "Print") || strings.HasPrefix(fn.Name(), "Fprint")) ||
		(receiver == "os.Stdout" || receiver == "os.Stderr") && strings.HasPrefix(fn.Name(), "Write")
}
