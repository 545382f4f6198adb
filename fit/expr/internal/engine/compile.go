package engine

// The funcs of this file compile recorded graphs that read dim parameters.

// Values computes the outputs.
func Values(dim int, outputs []*Node) *Code {
	b := newBuilder(dim)
	return b.compile(b.lower(outputs...)...)
}

// Total computes the sum of all elements of the outputs.
func Total(dim int, outputs []*Node) *Code {
	b := newBuilder(dim)
	return b.compile(b.grandTotal(b.lower(outputs...)))
}

// Gradient computes that sum and its gradient.
func Gradient(dim int, outputs []*Node) *Code {
	b := newBuilder(dim)
	total := b.grandTotal(b.lower(outputs...))
	return b.compile(total, b.gradient(total))
}

// Pullback computes the gradient of the sum of the size elements of the
// outputs, weighted by the seed.
func Pullback(dim, size int, outputs []*Node) *Code {
	b := newBuilder(dim)
	weights, terms, offset := b.intern(Node{Op: seed, Len: size}), b.lower(outputs...), 0
	for i, n := range terms {
		terms[i] = b.mul(b.slice(weights, offset, n.Len), n)
		offset += n.Size()
	}
	return b.compile(b.gradient(b.grandTotal(terms)), weights)
}

// Columns computes the derivatives of all outputs by parameter 0, then by
// parameter 1, and so on.
func Columns(dim int, outputs []*Node) *Code {
	b := newBuilder(dim)
	roots := b.lower(outputs...)
	needed := b.needed(roots)
	var columns []*Node
	for j := range dim {
		unit := make([]float64, dim)
		unit[j] = 1
		columns = append(columns, b.tangents(roots, needed, b.constant(*Vector(unit)))...)
	}
	return b.compile(columns...)
}

// Directional computes the derivatives of the outputs along the seed.
func Directional(dim int, outputs []*Node) *Code {
	b := newBuilder(dim)
	direction, roots := b.intern(Node{Op: seed, Len: dim}), b.lower(outputs...)
	return b.compile(append(b.tangents(roots, b.needed(roots), direction), direction)...)
}

func (b *builder) grandTotal(terms []*Node) *Node {
	sum := b.zero
	for _, n := range terms {
		sum = b.add(sum, b.total(n))
	}
	return sum
}
