package expr

import (
	"fmt"
	"sync"

	"github.com/ergodic/ergodic/fit/expr/internal/engine"
)

// A Program evaluates expressions for a slice x of parameters.
//
// Each method compiles what it needs on its first call, and allocates nothing
// after that. A Program is not safe for concurrent use: give each goroutine a
// [Program.Clone]. As in gonum, a slice of the wrong length is a panic.
type Program struct {
	*source
	machines [jobs]*engine.Machine
}

// source is what the clones of a Program share.
type source struct {
	dim, size int
	outputs   []*engine.Node
	once      [jobs]sync.Once
	code      [jobs]*engine.Code
}

type job int

const (
	values job = iota
	total
	gradient
	pullback
	jacobian
	jobs
)

// fewColumns is the number of parameters up to which a Jacobian has code for
// each column. With more, the same code runs once per column.
const fewColumns = 32

// Compile returns the Program of one or more outputs that read dim parameters.
func Compile(dim int, outputs ...Operand) (*Program, error) {
	if dim < 0 || len(outputs) == 0 {
		return nil, failf("Compile needs at least one output and dim >= 0, but has %d and %d", len(outputs), dim).Err()
	}
	s := &source{dim: dim}
	for _, e := range all(outputs) {
		if err := e.Err(); err != nil {
			return nil, err
		}
		if e.node.Reach > dim {
			return nil, failf("Compile: %v reads slot %d, but there are only %d parameters", e, e.node.Reach-1, dim).Err()
		}
		s.outputs = append(s.outputs, e.node)
		s.size += e.node.Size()
	}
	return &Program{source: s}, nil
}

// Clone returns a Program that shares the code and the data of p, and has
// working memory of its own. It may be called while p is in use.
func (p *Program) Clone() *Program { return &Program{source: p.source} }

// Dim returns the number of parameters.
func (p *Program) Dim() int { return p.dim }

// Len returns the number of elements of all outputs together.
func (p *Program) Len() int { return p.size }

func (p *Program) machine(j job, x []float64) *engine.Machine {
	mustHave("x", x, p.dim)
	if p.machines[j] == nil {
		p.once[j].Do(func() { p.code[j] = p.compile(j) })
		p.machines[j] = engine.NewMachine(p.code[j])
	}
	return p.machines[j]
}

func (s *source) compile(j job) *engine.Code {
	switch {
	case j == values:
		return engine.Values(s.dim, s.outputs)
	case j == total:
		return engine.Total(s.dim, s.outputs)
	case j == gradient:
		return engine.Gradient(s.dim, s.outputs)
	case j == pullback:
		return engine.Pullback(s.dim, s.size, s.outputs)
	case s.dim <= fewColumns:
		return engine.Columns(s.dim, s.outputs)
	}
	return engine.Directional(s.dim, s.outputs)
}

func mustHave(name string, x []float64, n int) {
	if len(x) != n {
		panic(fmt.Sprintf("expr: %s has %d elements, not %d", name, len(x), n))
	}
}

// Value returns the output, or the sum of all elements if there are several.
// It does no work for the gradient.
func (p *Program) Value(x []float64) float64 {
	m := p.machine(total, x)
	m.Run(x)
	return m.Output(0)[0]
}

// Grad returns the same as [Program.Value] and writes its gradient to grad.
// Where the value is not finite, the gradient has no meaning.
func (p *Program) Grad(grad, x []float64) float64 {
	mustHave("grad", grad, p.dim)
	m := p.machine(gradient, x)
	m.Run(x)
	copy(grad, m.Output(1))
	return m.Output(0)[0]
}

// Eval writes the elements of the outputs, end to end, to dst.
func (p *Program) Eval(dst, x []float64) {
	mustHave("dst", dst, p.size)
	m := p.machine(values, x)
	m.Run(x)
	for i := range p.outputs {
		dst = dst[copy(dst, m.Output(i)):]
	}
}

// Pullback writes to grad the gradient of the sum of the elements of the
// outputs, each times its weight. With the derivatives of a function of the
// outputs as weights, this is the gradient of that function.
func (p *Program) Pullback(grad, x, weights []float64) {
	mustHave("grad", grad, p.dim)
	mustHave("weights", weights, p.size)
	m := p.machine(pullback, x)
	copy(m.Seed(), weights)
	m.Run(x)
	copy(grad, m.Output(0))
}

// Jacobian writes the derivative of element i of the outputs by parameter j to
// dst[i*Dim()+j].
func (p *Program) Jacobian(dst, x []float64) {
	mustHave("dst", dst, p.size*p.dim)
	if p.dim == 0 {
		return
	}
	m := p.machine(jacobian, x)
	if p.dim <= fewColumns {
		m.Run(x)
	}
	for j := range p.dim {
		first := j * len(p.outputs)
		if p.dim > fewColumns {
			m.Seed()[j], first = 1, 0
			m.Run(x)
		}
		at := j
		for i := range p.outputs {
			for _, v := range m.Output(first + i) {
				dst[at] = v
				at += p.dim
			}
		}
		if p.dim > fewColumns {
			m.Seed()[j] = 0
		}
	}
}
