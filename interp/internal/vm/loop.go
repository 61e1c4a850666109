package vm

import "go/token"

// A loop whose body is one run of ops turns inside its step, since each trip to yaegi and back would
// cost a quarter of a small tensor operation.

// Compare is dst = x op y, for integers and floats. It gives nil for anything else.
func Compare(op token.Token, dst, x, y Operand) Op {
	if n, ok := numerics[x.Kind()]; ok {
		return n.compare(op, dst, x, y)
	}
	return nil
}

func compareOp[T number](op token.Token, dst, x, y Operand) Op {
	switch op {
	case token.LSS:
		return func(f *Frame) { *at[bool](&dst, f) = *at[T](&x, f) < *at[T](&y, f) }
	case token.LEQ:
		return func(f *Frame) { *at[bool](&dst, f) = *at[T](&x, f) <= *at[T](&y, f) }
	case token.GTR, token.GEQ:
		return compareOp[T](map[token.Token]token.Token{token.GTR: token.LSS, token.GEQ: token.LEQ}[op], dst, y, x)
	case token.EQL, token.NEQ:
		want := op == token.EQL
		return func(f *Frame) { *at[bool](&dst, f) = (*at[T](&x, f) == *at[T](&y, f)) == want }
	}
	return nil
}

// LeaveIf ends the step if condition has this value.
func LeaveIf(condition Operand, value bool, step *Step) Op {
	return func(f *Frame) {
		if *at[bool](&condition, f) == value {
			f.op = step.End
		}
	}
}

// Repeat polls, and starts the step again.
func Repeat(step *Step) Op {
	return func(f *Frame) {
		if f.task.attention {
			f.task.poll()
		}
		f.op = step.First
	}
}
