// Unmarshal into a pointer that is already in an interface.
package main

import (
	"encoding/json"
	"fmt"
)

type point struct{ X int }

func main() {
	p := &point{}
	env := struct{ Msg any }{p}
	json.Unmarshal([]byte(`{"Msg":{"X":1}}`), &env)
	fmt.Println(p.X)
}
