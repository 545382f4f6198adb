package fit

import (
	"math"
	"slices"

	"github.com/ergodic/ergodic/fit/internal/minimum"
	"github.com/ergodic/ergodic/internal/vec"
)

// A difference is the derivative of the expectations in one coordinate: the sum
// over its sides of weight·(expectation there - shrink·expectation at the centre).
type difference struct {
	probe int
	sides []side
}

type side struct {
	state          []float64
	weight, shrink float64
}

// A tally holds sums over points of the rows of standardised derivatives J, the
// residuals r and the standardised expectations m.
type tally struct {
	slope, curvature      []float64 // Jᵀr and the lower half of JᵀJ
	squares, signal, sway float64   // r·r, m·m and |r||m|
}

// score adds the cost's gradient and its Gauss-Newton or Fisher curvature to q.
// It never holds more than a block of the Jacobian.
func (m *meter) score(q *minimum.Local, u []float64, probes []minimum.Probe) {
	states, moved := sized(&m.states, (2*len(probes)+1)*m.slots), slices.Clone(u)
	keep := func() []float64 {
		m.moveTo(moved)
		state := states[:m.slots]
		states = states[m.slots:]
		copy(state, m.e.state)
		return state
	}
	all, sides := make([]difference, len(probes)), make([]side, 0, 2*len(probes))
	for j, p := range probes {
		first := len(sides)
		a, b := p.Weights()
		moved[p.Index] = u[p.Index] + p.A
		sides = append(sides, side{keep(), a, 1})
		if p.B != 0 {
			moved[p.Index] = u[p.Index] + p.B
			sides = append(sides, side{keep(), b, 1})
		}
		moved[p.Index] = u[p.Index]
		all[j] = difference{j, sides[first:]}
	}
	centre := keep()
	q.Signal, q.Noise = 0, 0
	for i, d := range m.sets {
		m.scoreSet(q, d, m.freedoms[i], centre, all)
	}
	m.scoreConstraints(q, centre, all)
	q.Signal = math.Sqrt(q.Signal)
}

// reaching returns the differences that change any of the given slots.
func reaching(all []difference, centre []float64, slots []int) (some []difference) {
	for _, diff := range all {
		if slices.ContainsFunc(slots, func(slot int) bool { return diff.sides[0].state[slot] != centre[slot] }) {
			some = append(some, diff)
		}
	}
	return some
}

func (m *meter) scoreSet(q *minimum.Local, d *dataset, freedom float64, centre []float64, all []difference) {
	diffs := reaching(all, centre, d.slots())
	if r := d.region; r != nil {
		integral := d.integral(centre, m.e.scratch[0])
		for j, diff := range diffs {
			diffs[j].sides = slices.Clone(diff.sides)
			for i, side := range diff.sides {
				there := d.integral(side.state, m.e.scratch[0])
				if r.extended {
					q.Grad[diff.probe] += 2 * r.scale * side.weight * (there - integral)
				} else { // differences of the normalised curve
					diffs[j].sides[i].weight *= integral / there
					diffs[j].sides[i].shrink = there / integral
				}
			}
		}
		q.Noise += epsilon * math.Abs(r.cost(integral))
	}
	chunks, _ := d.chunks()
	tallies := make([]tally, chunks)
	m.e.each(chunks, func(chunk int, s *scratch) { tallies[chunk] = d.tallyChunk(chunk, centre, diffs, s) })
	sum := tallies[0]
	for _, t := range tallies[1:] {
		vec.Axpy(sum.slope, 1, t.slope)
		vec.Axpy(sum.curvature, 1, t.curvature)
		sum.squares, sum.signal, sum.sway = sum.squares+t.squares, sum.signal+t.signal, sum.sway+t.sway
	}
	weight := 1.0
	if d.unscaled {
		weight = freedom / (sum.squares + d.family.(*gaussian).rounding)
	}
	k := len(all)
	for j, a := range diffs {
		q.Grad[a.probe] -= 2 * weight * sum.slope[j]
		for l, b := range diffs {
			q.Curv[a.probe*k+b.probe] += 2 * weight * sum.curvature[max(j, l)*len(diffs)+min(j, l)]
		}
	}
	q.Signal += weight * sum.signal
	q.Noise += 2 * epsilon * weight * (sum.squares + sum.sway)
	if !d.isGaussian() { // Sums of logs cancel down from about the number of counts.
		q.Noise += 2 * epsilon * sum.signal
	}
}

const epsilon = 0x1p-52

func (d *dataset) tallyChunk(chunk int, centre []float64, diffs []difference, s *scratch) tally {
	k := len(diffs)
	sums := make([]float64, k+k*k)
	t := tally{slope: sums[:k], curvature: sums[k:]}
	_, size := d.chunks()
	end := min((chunk+1)*size, d.n)
	for first := chunk * size; first < end; first += d.block() {
		n := min(d.block(), end-first)
		rows := sized(&s.rows, (k+4)*n)
		row := func(j int) []float64 { return rows[j*n : (j+1)*n] }
		mu, scale, residual, there := row(k), row(k+1), row(k+2), row(k+3)
		d.predict(mu, first, centre, s)
		d.standardise(scale, residual, mu, first)
		for j, diff := range diffs {
			clear(row(j))
			for _, side := range diff.sides {
				d.predict(there, first, side.state, s)
				vec.Axpy(there, -side.shrink, mu)
				vec.Axpy(row(j), side.weight, there)
			}
			vec.Mul(row(j), row(j), scale)
			t.slope[j] += vec.Dot(row(j), residual)
			for l := range j + 1 {
				t.curvature[j*k+l] += vec.Dot(row(j), row(l))
			}
		}
		vec.Mul(mu, mu, scale)
		squares, signal := vec.Dot(residual, residual), vec.Dot(mu, mu)
		t.squares, t.signal, t.sway = t.squares+squares, t.signal+signal, t.sway+math.Sqrt(squares)*math.Sqrt(signal)
	}
	return t
}

func (m *meter) scoreConstraints(q *minimum.Local, centre []float64, all []difference) {
	for _, param := range m.params {
		for i, mean := range param.measured {
			slot := param.slot + i
			diffs := reaching(all, centre, []int{slot})
			slopes := make([]float64, len(diffs))
			for j, diff := range diffs {
				for _, side := range diff.sides {
					slopes[j] += side.weight * (side.state[slot] - centre[slot]) / param.sigma
				}
			}
			for j, a := range diffs {
				q.Grad[a.probe] += 2 * slopes[j] * (centre[slot] - mean) / param.sigma
				for l, b := range diffs {
					q.Curv[a.probe*len(all)+b.probe] += 2 * slopes[j] * slopes[l]
				}
			}
		}
	}
}
