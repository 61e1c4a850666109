package jupyter

import (
	"context"
	"go/parser"
	"maps"
	"slices"

	"github.com/gorepl/gorepl/kernel"
)

// evaluate gives the value or the error of each of a request's user_expressions.
func (s *server) evaluate(ctx context.Context, expressions map[string]string) object {
	cell := s.cell.Load()
	defer s.cell.Store(cell)
	values := object{}
	for _, name := range slices.Sorted(maps.Keys(expressions)) {
		quiet := &execution{request: cell.request, count: cell.count, silent: true, interrupt: cell.interrupt}
		s.cell.Store(quiet)
		value := object{"status": "ok", "metadata": object{}}
		if err := s.runExpression(ctx, expressions[name]); err != nil {
			value = describe(err)
			value["status"] = "error"
		} else {
			value["data"] = bundle(quiet.result)
		}
		values[name] = value
	}
	return values
}

// runExpression refuses statements, so that a client that watches a value declares and assigns nothing.
func (s *server) runExpression(ctx context.Context, source string) error {
	if _, err := parser.ParseExpr(source); err != nil {
		text := "not an expression: " + err.Error()
		return &kernel.Error{Kind: kernel.CompileError, Message: text, Text: text}
	}
	return s.runner.Run(ctx, kernel.Cell{Name: "user expression", Source: source, ShowResult: true})
}
