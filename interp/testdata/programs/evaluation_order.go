// Where the language leaves the order open, the compiler reads variables after the calls.
package main

import (
	"encoding/json"
	"fmt"
)

type counter struct{ n int }

func (c *counter) inc() int { c.n++; return c.n }

type stack []int

func (s *stack) pop() int {
	x := (*s)[len(*s)-1]
	*s = (*s)[:len(*s)-1]
	return x
}

var g int

func bump() int { g++; return g }

func parse(s string) (v []int, err error) { return v, json.Unmarshal([]byte(s), &v) }

func pair(a, b int) string { return fmt.Sprint(a, b) }

func main() {
	fmt.Println(parse("[1,2]"))
	fmt.Println(g, bump(), g)
	fmt.Println(g + bump())
	fmt.Println(pair(g, bump()), pair(g, 0), bump())
	c := &counter{}
	fmt.Println(c.n, c.inc(), *c, c.inc())
	fmt.Println([]int{g, bump()}, struct{ a, b int }{g, bump()})
	s := stack{1, 2, 3}
	fmt.Println(s, len(s), s[:], s.pop(), s)
	m := map[int]int{}
	set := func() int { m[0]++; return 0 }
	fmt.Println(m[0], set())
	a, b := g, bump()
	old := g
	bump()
	fmt.Println(a, b, old)
	if g == bump() {
		fmt.Println("equal")
	}
}
