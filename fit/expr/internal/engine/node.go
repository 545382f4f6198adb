// Package engine turns the graphs that package expr records into fast code.
//
// A builder copies a graph, sharing equal nodes, folding constants and moving
// scalar factors out of vector work. Derivatives are more nodes of that graph,
// so they are simplified alike. fuse then merges nodes into the forms that the
// vector kernels take, schedule groups the work on long vectors into loops over
// cache-sized blocks, emit assigns memory, and a Machine runs the result.
package engine

import "slices"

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

	// impl computes the node's value in its stead. Op and Args still define
	// the derivative.
	impl *Node
	pair [2]*Node // backs short Args
}

// Aux holds the constants of a node that do not fit in a Node.
type Aux struct {
	Data  []float64 // a Const vector, or the row-major matrix of a MatVec
	Index []int     // of a Gather, or the offsets of the pieces of an Assemble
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
		return &n
	}
	if ops[n.Op].composite {
		return newBuilder(0).lower(&n)[0]
	}
	n = fold(&n, args)
	return &n
}

func allConst(args []*Node) bool {
	return !slices.ContainsFunc(args, func(a *Node) bool { return a.Op != Const })
}

// Walk calls visit on the nodes below the roots, arguments first, and returns
// the results for the roots. Only numbers and inputs may be visited twice. It
// does not recurse, since a recorded loop is as deep as it is long.
func Walk[T any](roots []*Node, visit func(n *Node, args []T) T) []T {
	type frame struct {
		node *Node
		next int
	}
	done := make(map[*Node]T, 64)
	stack := append(make([]frame, 0, 32), frame{node: &Node{Args: roots}})
	results := make([]T, 0, 32)
	for {
		top := &stack[len(stack)-1]
		n := top.node
		if top.next < len(n.Args) {
			arg := n.Args[top.next]
			top.next++
			if len(arg.Args) == 0 && arg.Aux == nil {
				results = append(results, visit(arg, nil))
			} else if result, ok := done[arg]; ok {
				results = append(results, result)
			} else {
				stack = append(stack, frame{node: arg})
			}
			continue
		}
		if stack = stack[:len(stack)-1]; len(stack) == 0 {
			return results
		}
		first := len(results) - len(n.Args)
		result := visit(n, results[first:])
		done[n] = result
		results = append(results[:first], result)
	}
}
