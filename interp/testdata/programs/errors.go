// User errors work with Is, As and %w.
package main

import (
	"errors"
	"fmt"
)

type NotFound struct{ key string }

func (e *NotFound) Error() string { return e.key + " not found" }

type Code int

func (c Code) Error() string { return fmt.Sprint("code ", int(c)) }

func main() {
	err := fmt.Errorf("load: %w", errors.Join(&NotFound{"k"}, Code(4)))
	var nf *NotFound
	fmt.Println(errors.As(err, &nf), nf.key, errors.Is(err, Code(4)), errors.Is(err, Code(5)))
	fmt.Printf("%q\n", err)
}
