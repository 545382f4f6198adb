package order

// Tree is a plan of elimination: groups of states, each of which is eliminated
// in one dense matrix, its front.
type Tree struct {
	States []int32 // in order of elimination
	Fronts []Front // each directly after the subtrees of its children
}

// Front is one group of states.
type Front struct {
	First, Pivots int32 // the group is States[First:First+Pivots]
	Size          int32 // at least the pivots and the later states next to them
	Parent        int32 // -1 for a root
}

// Band returns the plan that eliminates n states in their own order, in groups
// of the given size, where no step is longer than reach.
func Band(n, reach, group int) *Tree {
	t := &Tree{make([]int32, n), make([]Front, 0, n/group+1)}
	for i := range t.States {
		t.States[i] = int32(i)
	}
	for first := 0; first < n; first += group {
		pivots, size := min(group, n-first), min(group+reach, n-first)
		t.Fronts = append(t.Fronts, Front{int32(first), int32(pivots), int32(size), int32(len(t.Fronts) + 1)})
	}
	t.Fronts[len(t.Fronts)-1].Parent = none
	return t
}

// tree arranges the elements, given in order of elimination, in postorder.
func (g *graph) tree(sequence, hubs []int32) *Tree {
	g.joinSmall(sequence)
	if len(hubs) > 0 {
		root := hubs[0]
		for _, e := range sequence {
			if g.nodes[e].parent == none {
				g.nodes[e].parent = root
			}
		}
		for _, h := range hubs {
			g.nodes[h].parent = root
		}
		g.nodes[root] = node{kind: element, parent: none, pivots: int32(len(hubs)), degree: -int32(len(hubs))}
		sequence = append(sequence, root)
	}

	fronts := sequence[:0]
	below := make([]int32, len(g.nodes)) // fronts below each; then the end of the places left for them
	for _, e := range sequence {
		if v := &g.nodes[e]; v.kind != merged {
			fronts = append(fronts, e)
			if v.parent != none {
				v.parent = g.owner(v.parent)
				below[v.parent] += below[e] + 1
			}
		}
	}
	t := &Tree{make([]int32, len(g.nodes)), make([]Front, len(fronts))}
	place := make([]int32, len(g.nodes))
	rootsEnd := int32(len(fronts))
	for i := len(fronts) - 1; i >= 0; i-- {
		e := fronts[i]
		v := &g.nodes[e]
		end, parent := &rootsEnd, int32(none)
		if v.parent != none {
			end, parent = &below[v.parent], place[v.parent]
		}
		place[e] = *end - 1
		*end -= below[e] + 1
		below[e] = place[e]
		t.Fronts[place[e]] = Front{Pivots: v.pivots, Size: v.pivots + v.degree + int32(len(hubs)), Parent: parent}
	}

	end := int32(0)
	for i := range t.Fronts {
		end += t.Fronts[i].Pivots
		t.Fronts[i].First = end
	}
	for i := range int32(len(g.nodes)) {
		f := &t.Fronts[place[g.owner(i)]]
		f.First--
		t.States[f.First] = i
	}
	return t
}

// joinSmall merges a front into its parent where that adds few zeros, as a
// front has a cost beyond its arithmetic.
func (g *graph) joinSmall(sequence []int32) {
	for _, e := range sequence {
		child := &g.nodes[e]
		if child.parent == none {
			continue
		}
		parent := &g.nodes[child.parent]
		added := parent.pivots + parent.degree - child.degree
		if added*child.pivots <= 16 || 16*added <= child.degree && 4*child.pivots <= child.degree {
			parent.pivots += child.pivots
			child.kind = merged
		}
	}
}

// owner returns the element in whose front node i is eliminated.
func (g *graph) owner(i int32) int32 {
	root := i
	for g.nodes[root].kind == merged {
		root = g.nodes[root].parent
	}
	for i != root {
		v := &g.nodes[i]
		i, v.parent = v.parent, root
	}
	return root
}
