// fmt names the type of an extra argument.
package main

import (
	"fmt"
)

type point struct{ x int }

func main() { f := "x"; fmt.Println(fmt.Sprintf(f, point{1})) }
