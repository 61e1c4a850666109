// User types as context keys and in host containers.
package main

import (
	"context"
	"fmt"
	"sync"
)

type key int

type other int

func main() {
	c := context.WithValue(context.Background(), key(1), "v")
	fmt.Println(c.Value(key(1)), c.Value(other(1)), c.Value(1))
	var m sync.Map
	m.Store(key(1), other(2))
	v, ok := m.Load(key(1))
	fmt.Printf("%T %v %v\n", v, v, ok)
}
