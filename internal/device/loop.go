package device

// MaxOperands is the most arrays that one operation takes, its result included.
const MaxOperands = 4

// Loop is a way through several arrays of one shape, with as few axes as their strides allow.
type Loop struct {
	Rank    int // at least 1
	Shape   [MaxRank]int
	Strides [MaxOperands][MaxRank]int
}

// Merge sets l to visit every index of shape once. It drops axes of size 1, orders the rest by
// the first array's strides, largest first, and joins neighbours that every array steps through
// evenly. Nil strides, as a constant has, count as zeros.
func (l *Loop) Merge(shape []int, strides ...[]int) {
	*l = Loop{}
	for axis, size := range shape {
		if size == 1 {
			continue
		}
		l.Shape[l.Rank] = size
		for i, s := range strides {
			if len(s) > 0 {
				l.Strides[i][l.Rank] = s[axis]
			}
		}
		for at := l.Rank; at > 0 && l.Strides[0][at-1] < l.Strides[0][at]; at-- {
			l.Swap(at-1, at)
		}
		l.Rank++
	}
	if l.Rank == 0 {
		l.Rank, l.Shape[0] = 1, 1
		return
	}
	last := 0
	for axis := 1; axis < l.Rank; axis++ {
		if l.continues(last, axis) {
			l.Shape[axis] *= l.Shape[last]
		} else {
			last++
		}
		l.Swap(last, axis)
	}
	l.Rank = last + 1
}

// continues reports whether a step along outer is a whole run along inner, in every array.
func (l *Loop) continues(outer, inner int) bool {
	for i := range l.Strides {
		if l.Strides[i][outer] != l.Strides[i][inner]*l.Shape[inner] {
			return false
		}
	}
	return true
}

// Swap exchanges two axes.
func (l *Loop) Swap(a, b int) {
	l.Shape[a], l.Shape[b] = l.Shape[b], l.Shape[a]
	for i := range l.Strides {
		s := &l.Strides[i]
		s[a], s[b] = s[b], s[a]
	}
}

// Size gives the number of indices of the first rank axes.
func (l *Loop) Size(rank int) int {
	n := 1
	for _, size := range l.Shape[:rank] {
		n *= size
	}
	return n
}

// Offsets gives where each array is, in elements, at the index-th index of the first rank axes.
func (l *Loop) Offsets(rank, index int) (offsets [MaxOperands]int) {
	for axis := rank - 1; index > 0; axis-- {
		at := index % l.Shape[axis]
		index /= l.Shape[axis]
		for i := range offsets {
			offsets[i] += at * l.Strides[i][axis]
		}
	}
	return offsets
}
