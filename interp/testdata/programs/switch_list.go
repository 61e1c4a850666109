// A case of a bare switch may have several conditions.
package main

import (
	"fmt"
)

func main() {
	for i := 0; i < 3; i++ {
		switch {
		case i == 0, i == 2:
			fmt.Println(i, "edge")
		default:
			fmt.Println(i, "middle")
		}
	}
}
