package device

// Layers is the fused operations of neural networks, and their gradients. All are for floats, and
// compute half floats in float32. The rules on Device hold here too.
//
// Unless a method says otherwise, its arrays are contiguous and of one type. A matrix is
// [rows, n], and each of its rows is done on its own. A statistic is [rows], in Float64 for a
// Float64 matrix and otherwise in Float32.
type Layers interface {
	// Softmax sets the matrix dst to the softmax of src or, if log, to its logarithm.
	Softmax(dst, src Array, log bool) error
	// SoftmaxGrad sets dst to the gradient of Softmax's src, from that of its result out.
	SoftmaxGrad(dst, grad, out Array, log bool) error

	// CrossEntropy sets the statistic logSum to log Σ exp(logits), and the statistic losses to that
	// minus the logit of each row's label. labels is Int64 [rows], in range.
	CrossEntropy(losses, logSum, logits, labels Array) error
	// CrossEntropyGrad sets dst to (softmax(logits) - onehot(labels)) * grad * scale. grad is one
	// element, of the type of logits.
	CrossEntropyGrad(dst, grad, logits, logSum, labels Array, scale float64) error

	// LayerNorm sets the matrix dst to (src - mean) * rstd * weight + bias, and the statistics mean
	// and rstd, which is 1/sqrt(biased variance + eps). weight and bias are [n].
	LayerNorm(dst, mean, rstd, src, weight, bias Array, eps float64) error
	// LayerNormGrad sets dst, dWeight and dBias to the gradients of LayerNorm's src, weight and
	// bias. dst is not any of the inputs.
	LayerNormGrad(dst, dWeight, dBias, grad, src, mean, rstd, weight Array) error

	// Unfold sets dst[n, (c, kh, kw), (oh, ow)] to src[n, c, oh*Stride-Padding+kh, ow*Stride-Padding+kw],
	// or to zero outside src, which may be strided. A convolution is then a matrix product.
	Unfold(dst, src Array, w Window) error
	// Fold sets dst[n, c, h, w] to the sum of the elements of src that Unfold would take from it.
	Fold(dst, src Array, w Window) error

	// MaxPool sets dst[n, c, oh, ow] to the largest element in that window of src, which may be
	// strided. NaN wins. Padding is zero. Unless it is absent (its Data is zero), the Int32 chosen,
	// of dst's shape, gets kh*Width+kw of the element that PyTorch picks.
	MaxPool(dst, chosen, src Array, w Window) error
	// MaxPoolGrad sets dst[n, c, h, w] to the sum of grad over the windows that chose it.
	MaxPoolGrad(dst, grad, chosen Array, w Window) error
}

// A Window slides over the last two axes of an image.
type Window struct{ Height, Width, Stride, Padding int }

// Positions gives how many places it has down and across an image of this size.
func (w Window) Positions(height, width int) (rows, columns int) {
	return (height+2*w.Padding-w.Height)/w.Stride + 1, (width+2*w.Padding-w.Width)/w.Stride + 1
}
