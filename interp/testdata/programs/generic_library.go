// Generic library packages and range over functions.
package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

func main() {
	m := map[string]int{"b": 1, "a": 2, "c": 0}
	keys := slices.Sorted(maps.Keys(maps.Clone(m)))
	slices.SortFunc(keys, func(a, b string) int { return cmp.Compare(m[a], m[b]) })
	for i, k := range slices.Backward(slices.Insert(keys, 1, "z")) {
		fmt.Println(i, k, max(i, 2))
	}
}
