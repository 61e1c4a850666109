// The host looks for an optional method on a proxy.
package main

import (
	"fmt"
	"io"
	"os"
)

type src struct{}

func (src) Read([]byte) (int, error)         { fmt.Println("Read"); return 0, io.EOF }
func (src) WriteTo(io.Writer) (int64, error) { fmt.Println("WriteTo"); return 0, nil }

func main() { io.Copy(os.Stdout, src{}) }
