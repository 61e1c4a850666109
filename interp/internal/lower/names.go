package lower

import (
	"cmp"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/gorepl/gorepl/interp/internal/source"
)

func isWrapper(fn *ssa.Function) bool {
	return strings.Contains(fn.Synthetic, "wrapper") || strings.HasPrefix(fn.Synthetic, "thunk")
}

// packageOf gives the package whose source has fn.
func packageOf(fn *ssa.Function) *types.Package {
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	if fn.Pkg != nil {
		return fn.Pkg.Pkg
	}
	return fn.Object().Pkg()
}

// displayName gives the name of fn for a call stack. The top level of a cell has none.
func displayName(fn *ssa.Function) string {
	if parent := fn.Parent(); parent != nil {
		if outer := displayName(parent); fn.Synthetic == "range-over-func yield" {
			return outer
		} else if outer != "" {
			return "a func literal in " + strings.TrimPrefix(outer, "a func literal in ")
		}
		return "a func literal"
	}
	if fn.Object() == nil {
		return ""
	}
	name := source.Unmangle(fn.Object().Name())
	if recv := receiver(fn); recv != nil {
		owner, _, _ := strings.Cut(typeString(recv.Type()), "[")
		return owner[strings.LastIndexAny(owner, ".*")+1:] + "." + name
	}
	return name
}

// receiver gives that of fn or, for a method value, that of its method.
func receiver(fn *ssa.Function) *types.Var {
	if method, ok := fn.Object().(*types.Func); ok && fn.Signature.Recv() == nil {
		return method.Signature().Recv()
	}
	return fn.Signature.Recv()
}

// symbolName gives the name that the runtime would have for fn.
func symbolName(fn *ssa.Function) string {
	if parent := fn.Parent(); parent != nil {
		number := strconv.Itoa(slices.Index(parent.AnonFuncs, fn) + 1)
		if parent.Parent() == nil {
			number = "func" + number
		}
		return symbolName(parent) + "." + number
	}
	name := cmp.Or(displayName(fn), "main")
	if recv := receiver(fn); recv != nil && strings.HasPrefix(typeString(recv.Type()), "*") {
		name = "(*" + strings.Replace(name, ".", ").", 1)
	}
	if pkg := packageOf(fn); pkg != nil {
		return pkg.Path() + "." + name
	}
	return name
}
