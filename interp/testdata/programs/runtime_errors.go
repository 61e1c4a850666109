// Run-time panics are runtime.Errors with Go's text.
package main

import (
	"fmt"
	"runtime"
)

func try(f func()) {
	defer func() { r := recover(); _, ok := r.(runtime.Error); fmt.Println(ok, r) }()
	f()
}

func main() {
	s, i := []int{1}, 3
	var p *struct{ x int }
	var x any = "s"
	try(func() { s[i] = 1 })
	try(func() { s = s[:i] })
	try(func() { p.x = 1 })
	try(func() { i = x.(int) })
}
