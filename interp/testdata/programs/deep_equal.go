// DeepEqual on recursive and boxed values.
package main

import (
	"fmt"
	"reflect"
	"sort"
)

type tree struct {
	kids []*tree
	v    any
}

type leaf struct{ s []int }

func main() {
	mk := func(n int) *tree { return &tree{[]*tree{{v: leaf{[]int{n}}}}, nil} }
	fmt.Println(reflect.DeepEqual(mk(1), mk(1)), reflect.DeepEqual(mk(1), mk(2)))
	t := mk(1)
	t.kids = append(t.kids, mk(3))
	sort.Slice(t.kids, func(i, j int) bool { return len(t.kids[i].kids) > len(t.kids[j].kids) })
	fmt.Println(len(t.kids[0].kids))
}
