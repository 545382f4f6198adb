package sparse

import "math"

// Components are the strongly connected components of a graph, numbered in
// order of their smallest state.
type Components struct {
	Of     []int32 // the component of each state
	Depth  []int32 // in a search tree; modulo the period it gives the cyclic class
	Closed []bool  // no edge leaves the component
	Period []int32 // 0 for a state on no cycle
}

// Components finds the components of a and their periods in linear time.
func (a *Matrix) Components() *Components {
	c := &Components{}
	count := a.search(c)
	c.Closed, c.Period = make([]bool, count), make([]int32, count)
	number := make([]int32, count) // one more than the final number
	found := int32(0)
	for i, label := range c.Of {
		k := &number[math.MaxInt32-label]
		if *k == 0 {
			c.Closed[found] = true
			found++
			*k = found
		}
		c.Of[i] = *k - 1
	}
	for i, k := range c.Of {
		period := c.Period[k]
		if period == 1 && (count == 1 || !c.Closed[k]) {
			continue
		}
		for _, j := range a.Successors(i) {
			if c.Of[j] != k {
				c.Closed[k] = false
			} else if period != 1 {
				period = gcd(period, c.Depth[i]+1-c.Depth[j])
			}
		}
		c.Period[k] = period
	}
	return c
}

// search is Tarjan's algorithm with one word per state (Pearce 2016) and an
// explicit stack. It labels components downwards from MaxInt32, above every
// visiting rank, and returns their number.
func (a *Matrix) search(c *Components) int {
	n := a.Len()
	type frame struct{ state, edge, rank int32 }
	lowest := make([]int32, n) // 0, then the lowest rank reached, then the label
	c.Of, c.Depth = lowest, make([]int32, n)
	path, waiting := make([]frame, 0, n), make([]int32, 0, n)
	rank, label := int32(0), int32(math.MaxInt32)
	for root := range int32(n) {
		if lowest[root] != 0 {
			continue
		}
		rank++
		lowest[root] = rank
		path = append(path, frame{root, a.Start[root], rank})
	descend:
		for len(path) > 0 {
			f := &path[len(path)-1]
			low := lowest[f.state]
			for k, j := range a.Col[f.edge:a.Start[f.state+1]] {
				if lowest[j] == 0 {
					f.edge += int32(k) // to come back for the child's result
					rank++
					lowest[f.state], lowest[j], c.Depth[j] = low, rank, int32(len(path))
					path = append(path, frame{j, a.Start[j], rank})
					continue descend
				}
				low = min(low, lowest[j])
			}
			path = path[:len(path)-1]
			if low < f.rank {
				lowest[f.state] = low
				waiting = append(waiting, f.state)
				continue
			}
			for len(waiting) > 0 && lowest[waiting[len(waiting)-1]] >= f.rank {
				lowest[waiting[len(waiting)-1]] = label
				waiting = waiting[:len(waiting)-1]
			}
			lowest[f.state] = label
			label--
		}
	}
	return int(math.MaxInt32 - label)
}

func gcd(a, b int32) int32 {
	for b = max(b, -b); a != 0; {
		a, b = b%a, a
	}
	return b
}
