package generic_test

import (
	"fmt"
	"iter"
	"runtime"
	"testing"

	"pgregory.net/rapid"

	ours "github.com/gorepl/gorepl/interp/internal/library/generic/iter"
)

type puller func(seq func(yield func(int) bool)) (next func() any, stop func())

// play runs a script of calls against an iterator that ends in a certain way, and logs what happens.
func play(pull puller, script []string, length int, ending string, heedless bool) any {
	var log []string
	var next func() any
	var stop func()
	next, stop = pull(func(yield func(int) bool) {
		defer func() { log = append(log, "deferred") }()
		for i := range length {
			more := yield(i + 1)
			if log = append(log, fmt.Sprint("yield ", more)); !more && !heedless {
				break
			}
		}
		switch ending {
		case "panic":
			panic("failed")
		case "exit":
			runtime.Goexit()
		case "next":
			log = append(log, fmt.Sprint(next()))
		}
	})
	for _, call := range append(script, "stop", "next") {
		result := make(chan string)
		go func() {
			text := "exited"
			defer func() { result <- text }()
			text = outcome(func() any {
				if call == "stop" {
					stop()
					return nil
				}
				return next()
			})
		}()
		text := <-result
		log = append(log, call+": "+text)
	}
	return log
}

func TestPull(t *testing.T) {
	type seq = func(func(int) bool)
	pairs := func(s seq) func(func(int, string) bool) {
		return func(yield func(int, string) bool) { s(func(i int) bool { return yield(i, fmt.Sprint(-i)) }) }
	}
	one := func(next func() (int, bool), stop func()) (func() any, func()) {
		return func() any { return both(next()) }, stop
	}
	two := func(next func() (int, string, bool), stop func()) (func() any, func()) {
		return func() any { return fmt.Sprint(next()) }, stop
	}
	rapid.Check(t, func(t *rapid.T) {
		script := rapid.SliceOfN(rapid.SampledFrom([]string{"next", "next", "next", "stop"}), 0, 7).Draw(t, "script")
		length, heedless := rapid.IntRange(0, 3).Draw(t, "length"), rapid.Bool().Draw(t, "heedless")
		ending := rapid.SampledFrom([]string{"return", "panic", "exit", "next"}).Draw(t, "ending")
		run := func(pull puller) func() any {
			return func() any { return play(pull, script, length, ending, heedless) }
		}
		same(t, "Pull",
			run(func(s seq) (func() any, func()) { return one(ours.Pull(s)) }),
			run(func(s seq) (func() any, func()) { return one(iter.Pull(s)) }))
		same(t, "Pull2",
			run(func(s seq) (func() any, func()) { return two(ours.Pull2(pairs(s))) }),
			run(func(s seq) (func() any, func()) { return two(iter.Pull2(pairs(s))) }))
	})
}
