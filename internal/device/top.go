package device

// A TopFinder is a Device that can find the start of a sorted line without sorting the rest.
type TopFinder interface {
	// Top gives the first elements of each line that Sort would. values and indices have any strides,
	// and src's shape but for a last axis of at most MaxTop.
	Top(values, indices, src Array, descending bool) error
}

// MaxTop is the most elements that Top finds in each line.
const MaxTop = 64
