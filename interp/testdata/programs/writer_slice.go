// A proxy that fmt finds inside a host value.
package main

import (
	"fmt"
	"io"
)

type sink struct{ n int }

func (sink) Write(p []byte) (int, error) { return len(p), nil }

func main() { fmt.Println([]io.Writer{sink{1}}) }
