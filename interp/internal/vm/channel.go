package vm

import (
	"reflect"

	"github.com/gorepl/gorepl/interp/internal/rtype"
)

// A Channel is an operand that is a channel.
type Channel struct {
	Operand
	typ *rtype.Header
}

// NewChannel gives x as a channel whose elements have the layout elem.
func NewChannel(x Operand, elem *rtype.Layout) Channel {
	return Channel{x, rtype.HeaderOf(reflect.ChanOf(reflect.BothDir, elem.Type))}
}

func (c *Channel) value(f *Frame) reflect.Value { return c.typ.At(c.in(f)) }

// Make is c = make(T, size).
func (c Channel) Make(size Operand) Op {
	t := c.typ.Reflect()
	return func(f *Frame) {
		n, each := size.int(f), t.Elem().Size()
		if n < 0 || each > 0 && uintptr(n) >= 1<<48/each {
			panic(runtimeError("makechan: size out of range"))
		}
		checkSize(uintptr(n) * each)
		c.value(f).Set(reflect.MakeChan(t, n))
	}
}

// Close is close(c).
func (c Channel) Close() Op { return func(f *Frame) { c.value(f).Close() } }

// Len is dst = len(c).
func (c Channel) Len(dst Operand) Op { return func(f *Frame) { *at[int](&dst, f) = c.value(f).Len() } }

// Cap is dst = cap(c).
func (c Channel) Cap(dst Operand) Op { return func(f *Frame) { *at[int](&dst, f) = c.value(f).Cap() } }

// Send is c <- x.
func (c Channel) Send(x Operand) Op {
	return func(f *Frame) {
		if !c.value(f).TrySend(x.value(f)) {
			f.task.choose(reflect.SelectCase{Dir: reflect.SelectSend, Chan: c.value(f), Send: x.value(f)})
		}
	}
}

// Receive is dst, ok = <-c. ok may be absent.
func (c Channel) Receive(dst, ok Operand) Op {
	return func(f *Frame) {
		v, open := c.value(f).TryRecv()
		if !v.IsValid() {
			_, v, open = f.task.choose(reflect.SelectCase{Dir: reflect.SelectRecv, Chan: c.value(f)})
		}
		dst.value(f).Set(v)
		if ok.Layout != nil {
			*at[bool](&ok, f) = open
		}
	}
}

// A Case is one case of a select statement.
type Case struct {
	Channel
	Send  bool
	Value Operand // what is sent, or where what is received goes
}

// Select sets chosen to the index of the case that goes ahead, or to -1 if none can and it isn't to wait.
func Select(chosen, ok Operand, cases []Case, wait bool) Op {
	return func(f *Frame) {
		list := make([]reflect.SelectCase, len(cases), len(cases)+1)
		for i := range cases {
			list[i] = reflect.SelectCase{Dir: reflect.SelectRecv, Chan: cases[i].value(f)}
			if cases[i].Send {
				list[i].Dir, list[i].Send = reflect.SelectSend, cases[i].Value.value(f)
			}
		}
		i, v, open := reflect.Select(append(list, reflect.SelectCase{Dir: reflect.SelectDefault}))
		if i == len(cases) && wait {
			i, v, open = f.task.choose(list...)
		}
		if i == len(cases) {
			i = -1
		} else if !cases[i].Send {
			cases[i].Value.value(f).Set(v)
		}
		*at[int](&chosen, f), *at[bool](&ok, f) = i, open
	}
}

// choose is a select statement that a stop can end.
func (t *Task) choose(cases ...reflect.SelectCase) (int, reflect.Value, bool) {
	all := append(cases, reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(t.wake)})
	for {
		t.leave()
		t.waits.Add(1)
		i, v, open := reflect.Select(all)
		t.waits.Add(1)
		if t.resume(); i < len(cases) {
			return i, v, open
		}
	}
}
