package backend

import (
	"github.com/gorepl/gorepl/internal/device"
	"github.com/gorepl/gorepl/internal/gls"
)

// BufferID names a live buffer without keeping it alive. The zero value stands for none.
type BufferID struct {
	Device device.ID
	Data   device.Ptr
}

// TensorFacts are what a tensor holds, apart from its autograd graph.
type TensorFacts struct {
	Buffer   BufferID
	DType    device.DType
	Shape    []int // not to be changed
	Owner    bool  // false for a view
	Gradient any   // a *tensor.Tensor, or nil
}

// A GraphWalk calls found for the buffers in the autograd graph of a *tensor.Tensor, and gives that
// graph's steps. It passes over what it has been through for an earlier tensor.
type GraphWalk func(t any, found func(BufferID)) (steps int)

// These let memview see into tensors while other goroutines use them. Package tensor sets them.
var (
	// Inspect describes a *tensor.Tensor.
	Inspect func(t any) TensorFacts
	// NewGraphWalk gives a walk that has seen nothing yet.
	NewGraphWalk func() GraphWalk
	// InOpenScopes calls found with each *tensor.Tensor that a Scope will free, and the Scope's line.
	InOpenScopes func(found func(t any, opened *gls.Site))
)
