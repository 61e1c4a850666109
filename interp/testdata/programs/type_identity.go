// Named types with one underlying type are different types.
package main

import (
	"fmt"
)

type Meters float64

type Feet float64

func main() {
	for _, x := range []any{Meters(1), Feet(1), 1.0} {
		switch x.(type) {
		case float64:
			fmt.Println("float")
		case Feet:
			fmt.Println("feet")
		case Meters:
			fmt.Println("meters")
		}
	}
	fmt.Println(any(Meters(1)) == any(Feet(1)), len(map[any]int{Meters(1): 1, Feet(1): 2}))
}
