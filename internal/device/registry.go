package device

import (
	"errors"
	"sync"
)

// ID names a device: zero is the CPU, and n+1 is GPU n.
type ID int

// A Driver finds the GPUs. Package cuda registers one when it is imported.
type Driver interface {
	// Count gives the number of GPUs, or says why there is none. It makes no context.
	Count() (int, error)
	// Open gives GPU n, the same one each time. Its context is made on first use.
	Open(n int) (Device, error)
}

var (
	driverMu sync.Mutex
	driver   Driver
)

// Register makes the GPUs of d available.
func Register(d Driver) {
	driverMu.Lock()
	defer driverMu.Unlock()
	driver = d
}

// GPUs gives the registered driver.
func GPUs() (Driver, error) {
	driverMu.Lock()
	defer driverMu.Unlock()
	if driver == nil {
		return nil, errors.New("this program does not import github.com/gorepl/gorepl/cuda")
	}
	return driver, nil
}
