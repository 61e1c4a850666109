package vm

import (
	"reflect"
	"unsafe"

	"github.com/gorepl/gorepl/interp/internal/rtype"
)

// A Call is the operands of a call.
type Call struct {
	Args, Results []Operand
	// Dying is cleared once an interpreted callee has its arguments, so that it can let them go.
	Dying []Operand
}

// enter runs callee, whose inputs before the first are set.
func (c *Call) enter(f, callee *Frame, first int) {
	fn := callee.fn
	for i := range c.Args {
		fn.Params[first+i].set(callee, c.Args[i].in(f))
	}
	for i := range c.Dying {
		c.Dying[i].Clear(c.Dying[i].in(f))
	}
	if callee.run(f.task); callee.panic != nil {
		f.fail(callee.panic)
		return
	}
	for i := range c.Results {
		c.Results[i].Copy(c.Results[i].in(f), fn.Results[i].in(callee))
	}
}

// signature gives the type of the callee, with these layouts before its arguments.
func (c *Call) signature(before ...*rtype.Layout) *rtype.Header {
	var results []*rtype.Layout
	for _, a := range c.Args {
		before = append(before, a.Layout)
	}
	for _, r := range c.Results {
		results = append(results, r.Layout)
	}
	return rtype.FuncHeader(before, results)
}

// host calls the compiled function fn. If receiver is not nil, the word there goes first.
func (c *Call) host(f *Frame, fn reflect.Value, receiver *unsafe.Pointer) {
	in := make([]reflect.Value, 0, 6)
	if receiver != nil {
		in = append(in, reflect.ValueOf(*receiver))
	}
	for i := range c.Args {
		in = append(in, c.Args[i].value(f))
	}
	f.task.leave()
	out := fn.Call(in)
	f.task.resume()
	for i := range c.Dying {
		c.Dying[i].Clear(c.Dying[i].in(f))
	}
	for i := range c.Results {
		c.Results[i].value(f).Set(out[i])
	}
}

// Slot calls the function in s.
func (c Call) Slot(s *Slot) Op {
	return func(f *Frame) { c.enter(f, s.function.Load().newFrame(), 0) }
}

// Compiled calls fn. A variadic one gets a slice.
func (c Call) Compiled(fn reflect.Value) Op {
	pointer := rtype.FuncPointer(fn)
	fn = c.signature().At(unsafe.Pointer(&pointer))
	return func(f *Frame) { c.host(f, fn, nil) }
}

// Value calls the func value in fn.
func (c Call) Value(fn Operand) Op {
	signature := c.signature()
	return func(f *Frame) {
		if target := closureOf(nonNil(fn.pointer(f))); target != nil {
			c.enter(f, target.newFrame(), 0)
		} else {
			c.host(f, signature.At(fn.in(f)), nil)
		}
	}
}

// Method calls method i of the interface value in receiver.
func (c Call) Method(receiver Operand, i int) Op {
	signature := c.signature(rtype.Pointer)
	return func(f *Frame) {
		v := at[rtype.Interface](&receiver, f)
		nonNil(v.Table)
		target := rtype.TargetOf(*v.Method(i))
		if target == nil {
			code := v.Method(i)
			c.host(f, signature.At(unsafe.Pointer(&code)), &v.Data)
			return
		}
		callee := target.Body.(*Slot).function.Load().newFrame()
		if target.Indirect {
			callee.fn.Params[0].set(callee, v.Data)
		} else {
			callee.fn.Params[0].set(callee, unsafe.Pointer(&v.Data))
		}
		c.enter(f, callee, 1)
	}
}
