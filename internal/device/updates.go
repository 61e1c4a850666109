package device

// Updates is what optimizers do to floats, each in one pass. Half floats are computed in float32.
type Updates interface {
	// Combine sets dst to alpha*a + beta*b. The three have one shape and type, and may be strided.
	Combine(dst, a, b Array, alpha, beta float64) error
	// Adam makes one step on contiguous arrays of one shape and type:
	//
	//	g      = grad + Decay*param
	//	mean   = mean + (1-Beta1)*(g - mean)
	//	square = Beta2*square + (1-Beta2)*g*g
	//	param  = Shrink*param - Step * mean / (sqrt(square)/Correction + Eps)
	Adam(param, mean, square, grad Array, s AdamStep) error
}

// AdamStep is the numbers for one step of Adam or AdamW.
type AdamStep struct {
	Beta1, Beta2, Eps float64
	Decay             float64 // Adam's weight decay
	Shrink            float64 // 1, less AdamW's learning rate times weight decay
	Step              float64 // the learning rate over 1 - Beta1^t
	Correction        float64 // sqrt(1 - Beta2^t)
}
