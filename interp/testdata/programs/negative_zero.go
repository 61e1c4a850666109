// Negative zero survives a call.
package main

import (
	"fmt"
	"math"
)

func inv(x float64) float64 { return 1 / x }

func main() { z := math.Copysign(0, -1); fmt.Println(inv(z)) }
