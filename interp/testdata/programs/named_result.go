// A named result starts at zero and is not the caller's variable.
package main

import (
	"fmt"
)

func sum(xs ...int) (n int) {
	for _, x := range xs {
		n += x
	}
	return
}

func main() {
	t := 100
	for i := 0; i < 2; i++ {
		t = sum(1, 2)
		fmt.Println(t)
	}
}
