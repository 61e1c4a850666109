package cells

import (
	"go/ast"
	"go/token"
	"strconv"
	"strings"
)

// eachDirective calls f with what follows the name in each //go:name line among groups.
func eachDirective(name string, groups []*ast.CommentGroup, f func(pos token.Pos, args string)) {
	for _, group := range groups {
		for _, comment := range group.List {
			if d, ok := ast.ParseDirective(comment.Pos(), comment.Text); ok && d.Tool == "go" && d.Name == name {
				f(comment.Pos(), d.Args)
			}
		}
	}
}

// linkedNames gives the names that //go:linkname takes from other packages, and where it does.
func linkedNames(files []*ast.File) map[string]token.Pos {
	names := map[string]token.Pos{}
	for _, file := range files {
		eachDirective("linkname", file.Comments, func(pos token.Pos, args string) {
			if fields := strings.Fields(args); len(fields) == 2 {
				names[fields[0]] = pos
			}
		})
	}
	return names
}

// embed gives each variable under a //go:embed line its file's contents as a value.
func (c *cell) embed(p *userPackage, file *ast.File) {
	eachDirective("embed", file.Comments, func(pos token.Pos, pattern string) {
		spec := variableAfter(file, pos)
		if spec == nil || len(spec.Names) != 1 || spec.Values != nil {
			c.fail(pos, "//go:embed must stand above one package-level variable without a value")
		}
		if _, isFS := spec.Type.(*ast.SelectorExpr); isFS {
			c.fail(pos, "//go:embed is supported for string and []byte, but not for embed.FS")
		}
		contents, err := p.location.Embedded(pattern)
		if err != nil {
			c.fail(pos, "%v", err)
		}
		p.embedded[pattern] = contents
		literal := &ast.BasicLit{ValuePos: spec.Pos(), Kind: token.STRING, Value: strconv.Quote(contents)}
		spec.Values = []ast.Expr{&ast.CallExpr{Fun: spec.Type, Args: []ast.Expr{literal}}}
	})
}

// variableAfter gives the package-level variable whose declaration is the next thing after pos.
func variableAfter(file *ast.File, pos token.Pos) *ast.ValueSpec {
	for _, decl := range file.Decls {
		if decl.End() < pos {
			continue
		}
		if general, ok := decl.(*ast.GenDecl); ok && general.Tok == token.VAR {
			for _, spec := range general.Specs {
				if spec.Pos() > pos {
					return spec.(*ast.ValueSpec)
				}
			}
		}
		break
	}
	return nil
}
