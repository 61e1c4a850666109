// fmt sees names, fields and nested Stringers.
package main

import (
	"fmt"
)

type Color int

func (c Color) String() string { return [...]string{"red", "green"}[c] }

type Pixel struct {
	C    Color
	x, y int
	tag  any
	next *Pixel
}

type Name string

func main() {
	p := Pixel{C: 1, x: 2, y: 3, tag: Color(1)}
	fmt.Printf("%v %+v %#v %T %T\n", p, &p, p, p, []Color{})
	fmt.Println([]Color{0, 1}, map[Color]Pixel{1: p, 0: {}}, []any{p.C, p})
	fmt.Printf("%d %5s|%-6v|%q %s\n", p.C, p.C, p.C, Name("n"), struct{ n int }{1})
	fmt.Print(Name("a"), Name("b"), p.C, p.C, "\n")
}
