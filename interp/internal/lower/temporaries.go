package lower

import (
	"go/token"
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
type Effects struct {
	Makes, ReadsReceiver, ReadsArguments bool
	Postponing                           any
}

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

// temporaries is what is known of a function's calls.
type temporaries struct {
	// ending has the values that nothing can reach once a call has returned: some of its arguments, or
	// the call itself if its result is discarded.
	ending    map[ssa.Instruction][]ssa.Value
	postponed map[ssa.Instruction]bool
}

func (e *emitter) findTemporaries() temporaries {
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
	ending, postponed := map[ssa.Instruction][]ssa.Value{}, map[ssa.Instruction]bool{}
	for _, call := range made {
		if len(usesOf[call]) == 0 && e.effects(call).ReadsArguments {
			ending[call] = append(ending[call], call)
		} else if last, ok := e.lastRead(call, usesOf); ok {
			ending[last.in] = append(ending[last.in], last.operand)
			postponed[call] = e.effects(call).Postponing != nil && e.effects(last.in).Postponing != nil &&
				len(usesOf[call]) == 1 && comesStraightAfter(last, call) && (last.operand == call || len(usesOf[last.operand]) == 1)
		}
	}
	return temporaries{ending, postponed}
}

// comesStraightAfter reports whether nothing between call and u can have an effect.
func comesStraightAfter(u use, call *ssa.Call) bool {
	for _, in := range slices.Backward(u.in.Block().Instrs[:u.index]) {
		switch in := in.(type) {
		case *ssa.MakeInterface, *ssa.FieldAddr, *ssa.Field, *ssa.IndexAddr, *ssa.BinOp, *ssa.Convert:
		case *ssa.UnOp:
			if in.Op == token.ARROW {
				return false
			}
		default:
			return in == call
		}
	}
	return false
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
func (e *emitter) callAndRelease(in *ssa.Call) {
	ending := e.known.ending[in]
	tell := func(host any, v ssa.Value) {
		pointer := e.operand(v)
		if types.IsInterface(v.Type()) {
			pointer = vm.Operand{Layout: rtype.Pointer, Offset: pointer.Offset + unsafe.Offsetof(rtype.Interface{}.Data)}
		}
		e.op(vm.Call{Args: []vm.Operand{pointer}}.Compiled(reflect.ValueOf(host)))
	}
	for _, v := range ending {
		if v != in {
			tell(e.Temporaries.Offer, v)
		}
	}
	if call := (vm.Call{Args: e.operands(in.Call.Args), Results: e.outputs(in)}); e.known.postponed[in] {
		e.op(call.Compiled(reflect.ValueOf(e.effects(in).Postponing)))
	} else {
		e.op(e.callOp(&in.Call, vm.Operand{}, call))
	}
	for _, v := range ending {
		tell(e.Temporaries.Release, v)
	}
}
