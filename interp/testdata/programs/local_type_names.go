// The names of types that are declared inside functions.
package main

import "fmt"

type Box[T any] struct{ v T }

func inside[T any]() any {
	type pair struct{ a, b T }
	return Box[pair]{}
}

func main() {
	type point struct{ x int }
	fmt.Printf("%T %T %T\n", point{}, Box[point]{}, inside[int]())
	var p *[3]int
	for i := range *p {
		fmt.Println(i)
	}
}
