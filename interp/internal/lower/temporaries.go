package lower

import (
	"go/types"
	"reflect"
	"slices"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gorepl/gorepl/interp/internal/rtype"
	"github.com/gorepl/gorepl/interp/internal/vm"
)

// Temporaries is the host's knowledge of its pointers that need not wait for the collector.
// Package interp says what the fields mean.
type Temporaries struct {
	Functions      map[string]Effects
	Offer, Release any
}

// Effects is what a compiled function does with such pointers.
type Effects struct{ Makes, ReadsReceiver, ReadsArguments bool }

func (c *Compiler) effects(in ssa.Instruction) Effects {
	if call, ok := in.(*ssa.Call); ok {
		if fn, ok := call.Call.Value.(*ssa.Function); ok && !isWrapper(fn) {
			if obj, ok := fn.Object().(*types.Func); ok && c.Origin(obj.Pkg()) == Compiled {
				return c.Temporaries.Functions[obj.FullName()]
			}
		}
	}
	return Effects{}
}

// onlyReads reports whether in is a call that neither keeps nor returns its operand v.
func (c *Compiler) onlyReads(in ssa.Instruction, v ssa.Value) bool {
	effects := c.effects(in)
	if !effects.ReadsArguments {
		return false
	}
	call := in.(*ssa.Call).Call
	return effects.ReadsReceiver || call.Signature().Recv() == nil || call.Args[0] != v
}

// A use is an instruction with one of its operands.
type use struct {
	in      ssa.Instruction
	operand ssa.Value
	index   int // in its block
}

// findTemporaries gives, for each call, the values that nothing can reach once it has returned: some
// of its arguments, or the call itself if its result is discarded.
func (e *emitter) findTemporaries() map[ssa.Instruction][]ssa.Value {
	var made []*ssa.Call
	usesOf := map[ssa.Value][]use{}
	for _, b := range e.source.Blocks {
		for i, in := range b.Instrs {
			if e.effects(in).Makes {
				made = append(made, in.(*ssa.Call))
			}
			for _, v := range uses(in) {
				usesOf[v] = append(usesOf[v], use{in, v, i})
			}
		}
	}
	ending := map[ssa.Instruction][]ssa.Value{}
	for _, call := range made {
		if len(usesOf[call]) == 0 && e.effects(call).ReadsArguments {
			ending[call] = append(ending[call], call)
		} else if last, ok := e.lastRead(call, usesOf); ok {
			ending[last.in] = append(ending[last.in], last.operand)
		}
	}
	return ending
}

// lastRead gives the last use of v, if all of its uses only read it, directly or in an interface.
// They must be in one block, which is not in a loop that v outlives.
func (e *emitter) lastRead(v ssa.Value, usesOf map[ssa.Value][]use) (last use, ok bool) {
	all := slices.Clone(usesOf[v])
	for i := 0; i < len(all); i++ {
		u := all[i]
		if u.in.Block() != all[0].in.Block() {
			return last, false
		}
		if box, boxed := u.in.(*ssa.MakeInterface); boxed {
			all = append(all, usesOf[box]...)
		} else if !e.onlyReads(u.in, u.operand) {
			return last, false
		} else if !ok || u.index > last.index {
			last, ok = u, true
		}
	}
	return last, ok && !e.live.out(last.in.Block())[v]
}

// callAndRelease makes a call after which the temporaries are released. It may take over the memory of
// those among its arguments.
func (e *emitter) callAndRelease(in *ssa.Call, temporaries []ssa.Value) {
	tell := func(host any, v ssa.Value) {
		pointer := e.operand(v)
		if types.IsInterface(v.Type()) {
			pointer = vm.Operand{Layout: rtype.Pointer, Offset: pointer.Offset + unsafe.Offsetof(rtype.Interface{}.Data)}
		}
		e.op(vm.Call{Args: []vm.Operand{pointer}}.Compiled(reflect.ValueOf(host)))
	}
	for _, v := range temporaries {
		if v != in {
			tell(e.Temporaries.Offer, v)
		}
	}
	e.op(e.callOp(&in.Call, vm.Operand{}, vm.Call{Args: e.operands(in.Call.Args), Results: e.outputs(in)}))
	for _, v := range temporaries {
		tell(e.Temporaries.Release, v)
	}
}
