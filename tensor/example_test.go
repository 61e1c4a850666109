package tensor_test

import (
	"fmt"

	"github.com/gorepl/gorepl/tensor"
)

func Example() {
	x := tensor.With(tensor.CPU).From([][]float32{{1, 2, 3}, {4, 5, 6}})
	centred := x.Sub(x.Mean(0))
	fmt.Println(centred.MatMul(centred.T()))
	// Output:
	// [[ 6.75 -6.75]
	//  [-6.75  6.75]]
	// float32[2,2] on cpu
}
