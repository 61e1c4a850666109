// fmt prints a nested pointer as an address.
package main

import (
	"fmt"
	"strings"
)

type point struct{ x int }

func main() { fmt.Println(strings.HasPrefix(fmt.Sprint([]any{&point{1}}), "[0x")) }
