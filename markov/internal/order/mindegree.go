// Package order chooses the order in which the states of a sparse chain are
// eliminated, by approximate minimum degree (Amestoy, Davis and Duff 1996).
package order

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/ergodic/ergodic/markov/internal/sparse"
)

// ErrFill means that elimination would join too many states to one another.
var ErrFill = errors.New("elimination would fill the matrix")

const none = -1

type kind uint8

const (
	variable kind = iota // stands for one or more states with the same neighbours
	merged               // goes wherever its parent goes
	element              // eliminated; its border is a clique
	absorbed             // an element whose border lies within its parent's front
)

type node struct {
	start      int32 // of the neighbours in graph.adjacent: elements, then variables
	length     int32
	elements   int32
	weight     int32 // states in a variable, negated while it is in the pivot's border; else 0
	degree     int32 // a variable's bound on its neighbouring states; the states in an element's border
	outside    int32 // an element's states outside the pivot's border; a variable's hash
	stamp      int32
	next, prev int32 // in a list of equal degree or hash
	parent     int32
	pivots     int32 // states eliminated with an element
	kind       kind
}

// graph is the quotient graph of a partly eliminated matrix.
type graph struct {
	nodes     []node
	adjacent  []int32
	borders   [][]int32 // of the elements
	byDegree  []int32
	byHash    []int32
	least     int32 // no variable has a smaller degree
	remaining int32
	stamp     int32
	work      int
	scratch   []int32
}

// MinimumDegree plans the elimination of a, whose transpose is at. It gives up
// with ErrFill as soon as a front exceeds maxFront states.
func MinimumDegree(ctx context.Context, a, at *sparse.Matrix, maxFront int) (*Tree, error) {
	g, hubs := newGraph(a, at)
	maxWork := 100*len(g.adjacent) + 1e8 // meshes need a tenth of it
	sequence := make([]int32, 0, a.Len()+1)
	for g.remaining > 0 {
		for g.byDegree[g.least] == none {
			g.least++
		}
		k := g.byDegree[g.least]
		g.eliminate(k)
		sequence = append(sequence, k)
		if int(g.nodes[k].pivots+g.nodes[k].degree)+len(hubs) > maxFront || g.work > maxWork {
			return nil, ErrFill
		}
		if len(sequence)%1024 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return g.tree(sequence, hubs), nil
}

// newGraph joins states that are neighbours in either direction. Hubs, which
// would be rescanned at every step, are left out, to be eliminated last.
func newGraph(a, at *sparse.Matrix) (g *graph, hubs []int32) {
	n := a.Len()
	g = &graph{
		nodes:    make([]node, n),
		adjacent: make([]int32, 0, 2*len(a.Col)),
		borders:  make([][]int32, n),
		byDegree: slices.Repeat([]int32{none}, n+1),
		byHash:   slices.Repeat([]int32{none}, 1<<12),
	}
	hubDegree := int(10 * math.Sqrt(float64(n)))
	for i := range n {
		if len(a.Successors(i))+len(at.Successors(i)) > hubDegree {
			g.nodes[i].kind = merged
			hubs = append(hubs, int32(i))
		}
	}
	for i := range int32(n) {
		v := &g.nodes[i]
		if v.kind == merged {
			continue
		}
		g.stamp++
		v.start, v.weight, v.parent, v.stamp = int32(len(g.adjacent)), 1, none, g.stamp
		for _, side := range [2]*sparse.Matrix{a, at} {
			for _, j := range side.Successors(int(i)) {
				if u := &g.nodes[j]; u.stamp != g.stamp && u.kind == variable {
					u.stamp = g.stamp
					g.adjacent = append(g.adjacent, j)
				}
			}
		}
		v.length = int32(len(g.adjacent)) - v.start
		v.degree = v.length
		g.link(i)
		g.remaining++
	}
	return g, hubs
}

func (g *graph) neighbours(v *node) []int32 { return g.adjacent[v.start : v.start+v.length] }

func (g *graph) link(i int32) {
	v := &g.nodes[i]
	v.prev, v.next = none, g.byDegree[v.degree]
	if v.next != none {
		g.nodes[v.next].prev = i
	}
	g.byDegree[v.degree] = i
	g.least = min(g.least, v.degree)
}

func (g *graph) unlink(v *node) {
	if v.next != none {
		g.nodes[v.next].prev = v.prev
	}
	if v.prev != none {
		g.nodes[v.prev].next = v.next
	} else {
		g.byDegree[v.degree] = v.next
	}
}

// eliminate turns variable k into an element.
func (g *graph) eliminate(k int32) {
	pivot := &g.nodes[k]
	g.unlink(pivot)
	pivot.kind, pivot.pivots, pivot.weight, pivot.degree = element, pivot.weight, 0, 0
	g.scratch = g.scratch[:0]
	around := g.neighbours(pivot)
	for _, e := range around[:pivot.elements] {
		if g.nodes[e].kind == element {
			g.gather(pivot, g.borders[e])
			g.absorb(e, k)
		}
	}
	g.gather(pivot, around[pivot.elements:])
	border := g.scratch

	g.countOutside(border)
	for _, i := range border {
		g.prune(i, k)
	}
	g.mergeTwins(border)
	g.remaining -= pivot.pivots
	kept := border[:0]
	for _, i := range border {
		if v := &g.nodes[i]; v.kind == variable {
			v.weight = -v.weight
			v.degree = min(v.degree+pivot.degree, g.remaining) - v.weight
			g.link(i)
			kept = append(kept, i)
		}
	}
	g.borders[k] = slices.Clone(kept)
}

// gather adds variables to the pivot's border.
func (g *graph) gather(pivot *node, variables []int32) {
	for _, i := range variables {
		if v := &g.nodes[i]; v.weight > 0 {
			pivot.degree += v.weight
			v.weight = -v.weight
			g.unlink(v)
			g.scratch = append(g.scratch, i)
		}
	}
}

func (g *graph) absorb(e, into int32) {
	g.nodes[e].kind, g.nodes[e].parent, g.borders[e] = absorbed, into, nil
}

// countOutside finds how much of each nearby element lies outside the border.
func (g *graph) countOutside(border []int32) {
	g.stamp++
	for _, i := range border {
		v := &g.nodes[i]
		g.work += int(v.length)
		for _, j := range g.neighbours(v)[:v.elements] {
			e := &g.nodes[j]
			if e.stamp != g.stamp {
				e.stamp, e.outside = g.stamp, e.degree
			}
			e.outside += v.weight
		}
	}
}

// prune drops from the neighbours of i all that the new element k covers, and
// bounds its degree outside k. With no other neighbour left, i joins k.
func (g *graph) prune(i, k int32) {
	v := &g.nodes[i]
	list := g.neighbours(v)
	var length, degree, hash int32
	for _, j := range list[:v.elements] {
		switch e := &g.nodes[j]; {
		case e.kind != element:
		case e.outside == 0:
			g.absorb(j, k)
		default:
			list[length] = j
			length, degree, hash = length+1, min(degree+e.outside, g.remaining), hash+j
		}
	}
	elements := length
	for _, j := range list[v.elements:] {
		if w := g.nodes[j].weight; w > 0 {
			list[length] = j
			length, degree, hash = length+1, degree+w, hash+j
		}
	}
	if length == 0 {
		g.nodes[k].pivots -= v.weight
		g.nodes[k].degree += v.weight
		v.kind, v.parent, v.weight = merged, k, 0
		return
	}
	// There is room for k: it, or an element that it absorbed, was in the list.
	list[length] = list[elements]
	list[elements] = k
	v.length, v.elements, v.degree = length+1, elements+1, min(v.degree, degree)
	v.outside = hash & int32(len(g.byHash)-1)
	v.next, g.byHash[v.outside] = g.byHash[v.outside], i
}

// mergeTwins joins the variables of the border that have the same neighbours.
func (g *graph) mergeTwins(border []int32) {
	for _, b := range border {
		if g.nodes[b].kind != variable {
			continue
		}
		head := &g.byHash[g.nodes[b].outside]
		for i := *head; i != none && g.nodes[i].next != none; i = g.nodes[i].next {
			v := &g.nodes[i]
			g.stamp++
			for _, j := range g.neighbours(v) {
				g.nodes[j].stamp = g.stamp
			}
			differs := func(j int32) bool { return g.nodes[j].stamp != g.stamp }
			for link := &v.next; *link != none; {
				u := &g.nodes[*link]
				if u.length != v.length || slices.ContainsFunc(g.neighbours(u), differs) {
					link = &u.next
					continue
				}
				v.weight += u.weight
				u.kind, u.parent, u.weight = merged, i, 0
				*link = u.next
			}
		}
		*head = none
	}
}
