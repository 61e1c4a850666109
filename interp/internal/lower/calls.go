package lower

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/gorepl/gorepl/interp/internal/vm"
)

// callee gives the operand that says what c calls, or nil if that is known already.
func callee(c *ssa.CallCommon) ssa.Value {
	switch c.Value.(type) {
	case *ssa.Function, *ssa.Builtin:
		return nil
	}
	return c.Value
}

func (e *emitter) call(in *ssa.Call) {
	if fn, ok := in.Call.Value.(*ssa.Function); ok && isInitializer(fn) {
		return // the linker decides which packages still need theirs run
	}
	call := vm.Call{Args: e.operands(in.Call.Args), Results: e.outputs(in)}
	if _, builtin := in.Call.Value.(*ssa.Builtin); !builtin {
		for _, v := range uses(in) {
			if p := e.place(v); e.dying[v] && p.Holds() {
				call.Dying, e.dying[v] = append(call.Dying, p.Operand), false
			}
		}
	}
	e.op(e.callOp(&in.Call, e.operand(callee(&in.Call)), call))
}

func isInitializer(fn *ssa.Function) bool { return fn.Pkg != nil && fn.Pkg.Func("init") == fn }

func (c *Compiler) callOp(common *ssa.CallCommon, callee vm.Operand, call vm.Call) vm.Op {
	switch fn := common.Value.(type) {
	case *ssa.Builtin:
		return c.builtin(fn.Name(), common.Args, call)
	case *ssa.Function:
		if compiled, ok := c.compiledFunction(fn); ok {
			return call.Compiled(compiled)
		}
		return call.Slot(c.Slot(fn))
	}
	if c.checkArity(common.Signature()); common.IsInvoke() {
		return call.Method(callee, c.methodIndex(common.Value.Type(), common.Method))
	}
	return call.Value(callee)
}

// laterCall gives a function that makes the call of a go or defer statement, and its arguments.
func (e *emitter) laterCall(common *ssa.CallCommon, role vm.Role) (*vm.Function, []vm.Operand) {
	fn := &vm.Function{Role: role, Hidden: e.function.Hidden, Entry: e.site, Sites: []*vm.Site{e.site}, Only: vm.Step{End: 1}}
	if static := common.StaticCallee(); role == vm.Deferred && static != nil && slices.Contains(cleanups, static.String()) {
		fn.Role = vm.Cleanup
	}
	frame, args := newFrame(), []vm.Operand{}
	pass := func(v ssa.Value) vm.Operand {
		p := frame.add(e.Layout(v.Type())).Operand
		fn.Params, args = append(fn.Params, vm.Input{Operand: p}), append(args, e.operand(v))
		if e.reaches(v.Type()) {
			fn.Locals = append(fn.Locals, vm.Local{Operand: p, Name: e.argumentName(v), Type: e.Describe(v.Type())})
		}
		return p
	}
	var call vm.Call
	var target vm.Operand
	if v := callee(common); v != nil {
		if common.IsInvoke() || role != vm.Deferred { // a deferred nil func fails only when it is called
			e.op(vm.NilCheck(e.operand(v)))
		}
		target = pass(v)
		call.Dying = append(call.Dying, target)
	}
	for _, v := range common.Args {
		call.Args = append(call.Args, pass(v))
	}
	call.Dying = append(call.Dying, call.Args...)
	for v := range common.Signature().Results().Variables() {
		call.Results = append(call.Results, frame.add(e.Layout(v.Type())).Operand)
	}
	fn.Ops, fn.Frame = []vm.Op{e.callOp(common, target, call)}, frame.layout()
	return fn, args
}

var cleanups = []string{"(*sync.Mutex).Unlock", "(*sync.RWMutex).Unlock", "(*sync.RWMutex).RUnlock", "(*sync.WaitGroup).Done"}

// introspective lists the functions that would show the interpreter instead of the program.
var introspective = []string{
	"runtime.Caller", "runtime.Callers", "runtime.FuncForPC", "runtime.Stack", "runtime.MemProfile",
	"runtime/debug.Stack", "runtime/debug.PrintStack", "runtime/debug.SetPanicOnFault", "runtime/debug.SetMaxStack",
	"testing.AllocsPerRun",
}

// compiledFunction gives the compiled code of fn, if it has any. A method takes its receiver first.
func (c *Compiler) compiledFunction(fn *ssa.Function) (reflect.Value, bool) {
	obj, _ := fn.Object().(*types.Func)
	if obj == nil || isWrapper(fn) {
		return reflect.Value{}, false
	}
	if builtin, ok := c.Builtin(obj); ok || c.Origin(obj.Pkg()) != Compiled {
		return builtin, ok
	}
	name := obj.FullName()
	if intrinsic, ok := vm.Intrinsics[name]; ok {
		return reflect.ValueOf(intrinsic), true
	}
	if slices.Contains(introspective, name) {
		c.refuse("%s is not supported: it would describe the interpreter, not your program", name)
	}
	if recv := fn.Signature.Recv(); recv != nil {
		return c.compiledMethod(recv.Type(), obj), true
	}
	return c.symbol(obj), true
}

func (c *Compiler) symbol(obj types.Object) reflect.Value {
	v, ok := c.Library.Value(obj)
	if !ok {
		c.refuse("%s.%s is not compiled into gorepl", obj.Pkg().Name(), obj.Name())
	}
	return v
}

func (c *Compiler) compiledMethod(receiver types.Type, method *types.Func) reflect.Value {
	if !method.Exported() { // promoted, to satisfy a sealed interface
		err := fmt.Errorf("%s cannot be called through an embedding type in gorepl", method.FullName())
		return reflect.ValueOf(func() { panic(err) })
	}
	t := c.compiled(receiver)
	if pointer, ok := types.Unalias(receiver).(*types.Pointer); ok {
		if t = c.compiled(pointer.Elem()); t != nil {
			t = reflect.PointerTo(t)
		}
	}
	if t != nil {
		if m, ok := t.MethodByName(method.Name()); ok {
			return m.Func
		}
	}
	c.refuse("%s is not compiled into gorepl", method.FullName())
	return reflect.Value{}
}
