// The host looks for an optional method on an error.
package main

import (
	"fmt"
	"os"
)

type slow struct{}

func (slow) Error() string { return "slow" }
func (slow) Timeout() bool { return true }

func main() { fmt.Println(os.IsTimeout(slow{})) }
