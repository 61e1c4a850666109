// An error with several causes.
package main

import (
	"errors"
	"fmt"
	"io"
)

type multi []error

func (m multi) Error() string   { return fmt.Sprint(len(m)) }
func (m multi) Unwrap() []error { return m }

func main() {
	var e error = multi{io.EOF}
	fmt.Println(errors.Is(fmt.Errorf("w: %w", e), io.EOF), errors.Is(e, multi{}), errors.Unwrap(e), []error{e})
	fmt.Printf("%T %d\n", e, multi{})
}
