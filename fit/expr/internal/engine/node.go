// Package engine turns the graphs that package expr records into fast code.
//
// A builder copies a graph, sharing equal nodes, folding constants and moving
// scalar factors out of vector work. Derivatives are more nodes of that graph,
// so they are simplified alike. fuse then merges nodes into the forms that the
// vector kernels take, schedule groups the work on long vectors into loops over
// cache-sized blocks, emit assigns memory, and a Machine runs the result.
package engine

import (
	"slices"

	"github.com/ergodic/ergodic/internal/vec"
)

// A Node is a scalar or a vector. Nodes outside a builder are immutable.
type Node struct {
	Op     Op
	id     int32 // its place in a builder
	Len    int   // 0 for a scalar
	Offset int   // of an Input or a Slice
	Value  float64
	Args   []*Node
	Aux    *Aux
	Label  *Label

	// Of a recorded node.
	Reach int    // the number of slots up to the last that it reads
	Scope uint32 // of its Inputs: 0 if none has one, or ManyScopes
	terms int32  // the length of the chain of scalar additions that ends here
	shape uint32 // a hash of the operations of its top few levels

	// impl computes the node's value in its stead. Op and Args still define
	// the derivative.
	impl *Node
	pair [2]*Node // backs short Args
}

// ManyScopes is the Scope of a node whose Inputs have several.
const ManyScopes = 1<<32 - 1

// Aux holds the constants of a node that do not fit in a Node.
type Aux struct {
	Data  []float64 // a Const vector, or the row-major matrix of a MatVec
	Index []int     // of a Gather, or the offsets of the pieces of an Assemble
	Runs  []int     // of a Gather with long runs of one index: how many are left in each
	Func  func(grad, args []float64) float64
}

// A Label is what messages say about a node.
type Label struct {
	Name string
	Err  error
}

// Size returns the number of elements.
func (n *Node) Size() int { return max(n.Len, 1) }

// Values returns the elements of a Const.
func (n *Node) Values() []float64 {
	if n.Len == 0 {
		return []float64{n.Value}
	}
	return n.Aux.Data
}

// Is reports whether n is the constant scalar c.
func (n *Node) Is(c float64) bool { return n.isNumber() && n.Value == c }

func (n *Node) isNumber() bool { return n.Op == Const && n.Len == 0 }

func (n *Node) setArgs(args ...*Node) { n.Args = append(n.pair[:0], args...) }

// Vector returns a Const that keeps data.
func Vector(data []float64) *Node { return &Node{Op: Const, Len: len(data), Aux: &Aux{Data: data}} }

// New returns n with the given arguments, or its value if they are all constant.
func New(n Node, args ...*Node) *Node {
	n.setArgs(args...)
	if !allConst(args) {
		n.summarise()
		return &n
	}
	if ops[n.Op].composite {
		return constantOf(newBuilder(0).lower(&n)[0])
	}
	n = fold(&n, args)
	return &n
}

// constantOf returns a copy of a Const that does not keep its builder alive.
func constantOf(n *Node) *Node { return &Node{Op: Const, Len: n.Len, Value: n.Value, Aux: n.Aux} }

// summarise fills in what a recorded node knows about the graph below it.
func (n *Node) summarise() {
	for _, a := range n.Args {
		n.Reach, n.shape = max(n.Reach, a.Reach), 3*n.shape+a.shape
		if n.Scope == 0 {
			n.Scope = a.Scope
		} else if a.Scope != 0 && a.Scope != n.Scope {
			n.Scope = ManyScopes
		}
		if n.Len == 0 && (n.Op == Add || n.Op == Sub) {
			n.terms = max(n.terms, a.terms+1)
		}
	}
	n.shape = n.shape<<5 + uint32(n.Op) // deeper levels are shifted out
}

// Parameters returns the Input of n parameters from slot on, or of one for n = 0.
func Parameters(slot, n int) *Node {
	return &Node{Op: Input, Offset: slot, Len: n, Reach: slot + max(n, 1)}
}

// Indexed returns the Gather of x that keeps index.
func Indexed(x *Node, index []int) *Node {
	const longRun = 6 // from this mean length on, run by run is faster
	aux, changes := &Aux{Index: index}, 0
	for i := 1; i < len(index); i++ {
		if index[i] != index[i-1] {
			changes++
		}
	}
	if longRun*(changes+1) <= len(index) {
		aux.Runs = vec.Runs(index)
	}
	return New(Node{Op: Gather, Len: len(index), Aux: aux}, x)
}

// Concat returns the vector of the elements of the parts.
func Concat(parts []*Node) *Node {
	offsets, n := make([]int, len(parts)), 0
	for k, part := range parts {
		offsets[k] = n
		n += part.Size()
	}
	return New(Node{Op: Assemble, Len: n, Aux: &Aux{Index: offsets}}, parts...)
}

func allConst(args []*Node) bool {
	return !slices.ContainsFunc(args, func(a *Node) bool { return a.Op != Const })
}

// Slots returns the slots that n reads, in rising order.
func (n *Node) Slots() []int {
	read := make([]bool, n.Reach)
	walk([]*Node{n}, nil, func(n *Node, _ []*Node) *Node {
		for i := 0; n.Op == Input && i < n.Size(); i++ {
			read[n.Offset+i] = true
		}
		return n
	})
	var slots []int
	for slot := range read {
		if read[slot] {
			slots = append(slots, slot)
		}
	}
	return slots
}

// walk calls visit on the nodes below the roots, arguments first, and returns
// the results for the roots. Only numbers and inputs may be visited twice. loops,
// unless nil, may first replace a node. walk does not recurse, since a recorded
// loop is as deep as it is long.
func walk(roots []*Node, loops *vectoriser, visit func(n *Node, args []*Node) *Node) []*Node {
	type frame struct {
		node, original *Node
		next           int
	}
	done := make(map[*Node]*Node, 64)
	isDone := func(n *Node) bool { return done[n] != nil }
	stack := append(make([]frame, 0, 32), frame{node: &Node{Args: roots}})
	results := make([]*Node, 0, 32)
	for {
		top := &stack[len(stack)-1]
		n := top.node
		if top.next < len(n.Args) {
			arg := n.Args[top.next]
			top.next++
			if len(arg.Args) == 0 && arg.Aux == nil {
				results = append(results, visit(arg, nil))
			} else if result := done[arg]; result != nil {
				results = append(results, result)
			} else if loops != nil {
				stack = append(stack, frame{node: loops.replace(arg, isDone), original: arg})
			} else {
				stack = append(stack, frame{node: arg, original: arg})
			}
			continue
		}
		if len(stack) == 1 {
			return results
		}
		first := len(results) - len(n.Args)
		result := visit(n, results[first:])
		done[top.original] = result
		results, stack = append(results[:first], result), stack[:len(stack)-1]
	}
}
