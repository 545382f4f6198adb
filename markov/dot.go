package markov

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/encoding"
	"gonum.org/v1/gonum/graph/encoding/dot"
	"gonum.org/v1/gonum/graph/multi"
)

// MaxDiagramSteps is the most arrows in a state diagram.
const MaxDiagramSteps = 200_000

// WriteDOT writes the state diagram for Graphviz. Each arrow bears its
// probability, and transient states are dashed.
func (m *Matrix) WriteDOT(w io.Writer) error {
	if len(m.p.Col) > MaxDiagramSteps {
		return fmt.Errorf("%w: the diagram would have %d arrows; the limit is %d", ErrTooLarge, len(m.p.Col), MaxDiagramSteps)
	}
	g := multi.NewDirectedGraph() // a simple graph has no loops
	nodes := make([]graph.Node, m.Len())
	for i := range nodes {
		node := &dotNode{multi.Node(i), encoding.Attributes{{Key: "label", Value: dotText(m.Label(i))}}}
		if !m.structure().isRecurrent(i) {
			node.style = append(node.style, encoding.Attribute{Key: "style", Value: "dashed"})
		}
		nodes[i] = node
		g.AddNode(node)
	}
	m.p.Each(func(i, j int, p float64) { g.SetLine(dotArrow{g.NewLine(nodes[i], nodes[j]), p}) })
	text, err := dot.MarshalMulti(g, "chain", "", "\t")
	if err == nil {
		_, err = w.Write(append(text, '\n'))
	}
	if err != nil {
		return fmt.Errorf("markov: writing the diagram: %w", err)
	}
	return nil
}

type dotNode struct {
	multi.Node
	style []encoding.Attribute
}

func (n *dotNode) Attributes() []encoding.Attribute { return n.style }

type dotArrow struct {
	graph.Line
	p float64
}

func (a dotArrow) Attributes() []encoding.Attribute {
	return []encoding.Attribute{{Key: "label", Value: dotText(strconv.FormatFloat(a.p, 'g', 6, 64))}}
}

var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", `\n`)

// dotText quotes s so that Graphviz shows it as it is. Left to itself, gonum
// passes on text that looks like HTML or a quoted string.
func dotText(s string) string {
	return `"` + strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, dotEscapes.Replace(s)) + `"`
}
