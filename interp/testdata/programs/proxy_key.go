// A user type in a host interface is a map key.
package main

import (
	"fmt"
)

type name string

func (n name) String() string { return string(n) }

func main() { m := map[fmt.Stringer]int{name("a"): 1}; fmt.Println(m[name("a")], m) }
