package sparse

// Shape searches breadth first from state 0 until it has passed a number of
// levels, or found one of a given breadth, and reports which it did.
func (a *Matrix) Shape(levels, breadth int) (long, broad bool) {
	seen, level := make([]bool, a.Len()), []int32{0}
	seen[0] = true
	for range levels {
		var next []int32
		for _, i := range level {
			for _, j := range a.Successors(int(i)) {
				if !seen[j] {
					seen[j], next = true, append(next, j)
				}
			}
			if len(next) >= breadth {
				return false, true
			}
		}
		level = next
	}
	return len(level) > 0, false
}

// Reach marks the states on all paths from the sources. A path ends at a state
// for which stop, which may be nil, is true.
func (a *Matrix) Reach(sources []int, stop []bool) []bool {
	seen := make([]bool, a.Len())
	queue := make([]int32, 0, a.Len())
	for _, i := range sources {
		if !seen[i] {
			seen[i], queue = true, append(queue, int32(i))
		}
	}
	distinct := len(queue)
	for head := 0; head < len(queue) && len(queue) < len(seen); head++ {
		i := int(queue[head])
		if head >= distinct && stop != nil && stop[i] {
			continue
		}
		for _, j := range a.Successors(i) {
			if !seen[j] {
				seen[j], queue = true, append(queue, j)
			}
		}
	}
	return seen
}
