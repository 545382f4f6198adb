package diag

import (
	"math"

	"github.com/ergodic/ergodic/internal/vec"
)

// moments describes a stretch of a series.
type moments struct {
	n       int
	mass    float64
	mean    float64
	squares float64 // the sum of mass times squared distance from the mean
}

// centre subtracts the mean from x and returns its moments.
func centre(x, mass []float64) moments {
	m := moments{n: len(x), mass: float64(len(x))}
	if mass == nil {
		m.mean = vec.Sum(x) / m.mass
		if len(x) > 0 && x[0] == x[len(x)-1] && allEqual(x) {
			m.mean = x[0] // exactly, so that a stuck chain has no variance
		}
		vec.Affine(x, -m.mean, 1, x)
		m.squares = vec.Dot(x, x)
		return m
	}
	if m.mass = vec.Sum(mass); m.mass > 0 {
		m.mean = vec.Dot(mass, x) / m.mass
	}
	for t := range x {
		x[t] -= m.mean
		m.squares += mass[t] * x[t] * x[t]
	}
	return m
}

func allEqual(x []float64) bool {
	for _, v := range x {
		if v != x[0] {
			return false
		}
	}
	return true
}

// centreSpans centres each span of x and returns their moments, in buf.
func centreSpans(buf []moments, x, mass []float64, spans []span) []moments {
	parts := resize(buf, len(spans))
	for j, s := range spans {
		parts[j] = centre(x[s.lo:s.hi], s.of(mass))
	}
	return parts
}

// of returns the span's part of x, or nil for nil.
func (s span) of(x []float64) []float64 {
	if x == nil {
		return nil
	}
	return x[s.lo:s.hi]
}

// pool returns the moments of the parts taken together, and how much of their
// squares lies within parts and between them.
func pool(parts []moments) (all moments, within, between float64) {
	for _, p := range parts {
		all.n += p.n
		all.mass += p.mass
		all.mean += p.mass * p.mean
		within += p.squares
	}
	if all.mass > 0 {
		all.mean /= all.mass
	}
	for _, p := range parts {
		between += p.mass * (p.mean - all.mean) * (p.mean - all.mean)
	}
	all.squares = within + between
	return all, within, between
}

// variances returns Gelman and Rubin's two estimates of the variance: that
// within chains, and one that adds the spread of their means. Longer chains
// count for more.
func variances(parts []moments) (within, total float64) {
	all, squares, between := pool(parts)
	n, m := float64(all.n), float64(len(parts))
	total = squares / all.mass
	if m > 1 {
		total += between / all.mass * m / (m - 1)
	}
	return squares / all.mass * n / (n - m), total
}

// scaleReduction returns the R-hat of the parts.
func scaleReduction(parts []moments) float64 {
	if len(parts) < 2 {
		return math.NaN()
	}
	within, total := variances(parts)
	return math.Sqrt(total / within)
}

// regroup pools the parts that have the same group number.
func regroup(parts []moments, group []int) []moments {
	var groups []moments
	for j, p := range parts {
		for len(groups) <= group[j] {
			groups = append(groups, moments{})
		}
		groups[group[j]], _, _ = pool([]moments{groups[group[j]], p})
	}
	return groups
}
