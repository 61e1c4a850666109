// A slice of a host interface.
package main

import (
	"fmt"
)

type name string

func (n name) String() string { return "<" + string(n) + ">" }

func main() { fmt.Println([]fmt.Stringer{name("a")}); fmt.Printf("%q\n", []fmt.Stringer{name("a")}) }
