// An error from encoding/json names the type.
package main

import (
	"encoding/json"
	"fmt"
)

type point struct{ X int }

func main() {
	var p point
	fmt.Println(json.Unmarshal([]byte(`{"X":"s"}`), &p))
}
