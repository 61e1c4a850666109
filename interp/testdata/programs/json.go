// Unexported fields stay out of JSON.
package main

import (
	"encoding/json"
	"fmt"
)

type Config struct {
	Rate   float64 `json:"lr"`
	Layers []Layer
	secret string
}

type Layer struct{ Width int }

func main() {
	b, _ := json.Marshal(Config{0.1, []Layer{{4}}, "s"})
	fmt.Println(string(b))
	var c Config
	fmt.Println(json.Unmarshal(b, &c))
	fmt.Printf("%+v\n", c)
}
