package expr

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// Mixture returns the distribution that follows parts[k] with probability
// weights[k]. For two parts, weights may be a scalar, the probability of the
// first; else it is a vector with one element per part, which is divided by its sum.
func Mixture(weights Operand, parts ...Dist) Dist {
	w := Of(weights)
	m := mixture{starts: []int{len(parts)}}
	l := &law{lo: inf, hi: -inf, logProb: m.logProb, tails: m.tails, draw: m.draw}
	var operands []Operand
	switch {
	case w.Err() != nil:
		return Dist{shape: w}
	case w.Len() == 0 && len(parts) == 2:
		operands = []Operand{w, Of(1).Sub(w)}
	case w.Len() != len(parts) || len(parts) == 0:
		return Dist{shape: failf("Mixture has %d parts, but as its weights %s", len(parts), w.extent())}
	default:
		w = w.Div(Sum(w))
		for k := range parts {
			operands = append(operands, w.At(k))
		}
	}
	l.args = slices.Repeat([]argument{{"a weight", nonNegative}}, len(parts))
	var names []string
	for _, part := range parts {
		if part.Err() != nil {
			return Dist{shape: part.checked()}
		} else if l.discrete = part.Discrete(); l.discrete != parts[0].Discrete() {
			return Dist{shape: failf("Mixture: only one of %v and %v is a distribution of whole numbers", parts[0], part)}
		}
		lo, hi := part.Support()
		l.lo, l.hi, l.args, names = min(l.lo, lo), max(l.hi, hi), append(l.args, part.law.args...), append(names, part.law.name)
		for _, a := range part.args {
			operands = append(operands, a)
		}
		m.laws, m.starts = append(m.laws, part.law), append(m.starts, len(operands))
	}
	l.name = "Mixture[" + strings.Join(names, ", ") + "]"
	return l.of(operands...)
}

// The arguments of a mixture are its weights, then those of each part.
type mixture struct {
	laws   []*law
	starts []int // of each part's arguments, and their end
}

func (m *mixture) logProb(x Expr, a []Expr) (sum Expr) {
	for k, l := range m.laws {
		term := l.inside(l.logProb(x, a[m.starts[k]:m.starts[k+1]]).Add(Log(a[k])), x, a[m.starts[k]:], -inf, -inf)
		if k > 0 {
			term = LogAddExp(sum, term)
		}
		sum = term
	}
	return sum
}

func (m *mixture) tails(x Expr, a []Expr) (below, above Expr) {
	below, above = Of(0), Of(0)
	for k, l := range m.laws {
		p, q := l.bothTails(x, a[m.starts[k]:m.starts[k+1]])
		below, above = below.Add(a[k].Mul(p)), above.Add(a[k].Mul(q))
	}
	return below, above
}

func (m *mixture) draw(a []float64, rng *rand.Rand) float64 {
	u := rng.Float64()
	for k, l := range m.laws {
		if u -= a[k]; u < 0 || k == len(m.laws)-1 {
			return l.draw(a[m.starts[k]:m.starts[k+1]], rng)
		}
	}
	return math.NaN()
}
