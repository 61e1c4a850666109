// An iterator that the host returns.
package main

import (
	"fmt"
	"slices"
	"strings"
)

func main() {
	for w := range strings.SplitSeq("a,b", ",") {
		fmt.Println(w)
	}
	fmt.Println(slices.Collect(strings.SplitSeq("c,d", ",")))
}
