//go:build !linux

package jupyter

// enlargePipe does nothing: only Linux lets a pipe's size be set.
func enlargePipe(int) {}
