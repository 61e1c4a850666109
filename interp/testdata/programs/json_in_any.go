// User types reach encoding/json inside a map of interfaces.
package main

import (
	"encoding/json"
	"fmt"
)

type point struct{ X, Y int }

type level int

func (l level) MarshalJSON() ([]byte, error) { return []byte(`"high"`), nil }

func main() {
	b, err := json.Marshal(map[string]any{"p": point{1, 2}, "l": level(3)})
	fmt.Println(string(b), err)
}
