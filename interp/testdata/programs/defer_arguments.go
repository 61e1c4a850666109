// Arguments of a deferred call are evaluated at once.
package main

import (
	"fmt"
)

func main() { x := 1; defer fmt.Println("x was", x); x = 2 }
