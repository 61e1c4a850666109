// Results are evaluated before they are assigned.
package main

import (
	"fmt"
)

func f() (a, b int) { a, b = 1, 2; return b, a }

func id(x int) int { return x }

func main() { fmt.Println(f()); x, y := 1, 2; x, y = id(y), id(x); fmt.Println(x, y) }
