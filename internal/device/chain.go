package device

// A Chainer is a Device that can do several element-wise operations in one pass over memory.
type Chainer interface {
	// Chain takes src through each link in turn, and gives the bits that Unary and Binary would. The
	// arrays are contiguous, of one shape, and all Float32 or all Float64. Only src may be dst.
	Chain(dst, src Array, links []Link) error
}

// MaxLinks is the most operations in one chain.
const MaxLinks = 16

// A Link is one operation on the values so far, which keeps their type.
type Link struct {
	IsBinary bool
	Unary    UnaryOp
	Binary   BinaryOp
	Other    Array // of a binary one; it may be a constant
	Swapped  bool  // whether Other is the first operand
}
