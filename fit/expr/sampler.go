package expr

import (
	"math"
	"math/rand/v2"

	"github.com/ergodic/ergodic/internal/cacheline"
)

// A Sampler draws from a [Dist] for given parameters. It is not safe for
// concurrent use: give each goroutine a [Sampler.Clone].
type Sampler struct {
	dist    Dist
	program *Program
	values  []float64 // of all arguments
	args    []float64 // of one element
}

// Sampler returns a Sampler for d, whose arguments read dim parameters.
func (d Dist) Sampler(dim int) (*Sampler, error) {
	if err := d.Err(); err != nil {
		return nil, err
	}
	outputs := make([]Operand, len(d.args))
	for k, a := range d.args {
		outputs[k] = a
	}
	program, err := Compile(dim, outputs...)
	if err != nil {
		return nil, err
	}
	return (&Sampler{dist: d, program: program}).Clone(), nil
}

// Clone returns a Sampler with working memory of its own.
func (s *Sampler) Clone() *Sampler {
	return &Sampler{s.dist, s.program.Clone(), cacheline.Floats(s.program.Len()), cacheline.Floats(len(s.dist.args))}
}

// Draw fills dst with independent draws for the parameters x, or with NaN where
// an argument is not allowed. If an argument is a vector, dst must be as long.
// dst may be a part of x.
func (s *Sampler) Draw(dst, x []float64, rng *rand.Rand) {
	if n := s.dist.Len(); n > 0 {
		mustHave("dst", dst, n)
	}
	s.program.Eval(s.values, x)
	for i := range dst {
		rest := s.values
		for k, a := range s.dist.args {
			size := a.node.Size()
			s.args[k], rest = rest[min(i, size-1)], rest[size:]
		}
		if dst[i] = math.NaN(); allow(s.dist.law.args, s.args) {
			dst[i] = s.dist.law.draw(s.args, rng)
		}
	}
}
