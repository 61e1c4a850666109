// Embedded host types.
package main

import (
	"bytes"
	"fmt"
	"sync"
	"time"
)

type safe struct {
	sync.Mutex
	bytes.Buffer
	d time.Duration
}

func main() {
	s := &safe{d: time.Second}
	var l sync.Locker = s
	l.Lock()
	fmt.Fprint(s, "hi")
	s.Unlock()
	fmt.Println(s, s.Len(), s.d)
	fmt.Printf("%+v\n", struct {
		D time.Duration
		d time.Duration
	}{1, 1})
}
