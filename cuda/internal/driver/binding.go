//go:build !gorgonia

package driver

// Binding names the way that this build calls the driver.
const Binding = "purego"

func (l *library) binding() Driver { return l }
