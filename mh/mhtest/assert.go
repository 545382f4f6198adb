package mhtest

import (
	"math"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/names"
)

// MaxZ is the number of standard errors at which a check fails. Chance alone
// gets that far about once in 150,000 checks.
const MaxZ = 4.5

// minESS is the fewest effective draws from which an error can be estimated.
// Without it, draws that never mixed would pass on the size of their error.
const minESS = 100

// T is the part of testing.TB that the checks use.
type T interface {
	Helper()
	Errorf(format string, args ...any)
}

// usable returns the index of the named quantity, or reports why it cannot be checked.
func usable(t T, d *diag.Draws, name string) (i int, ok bool) {
	t.Helper()
	if d == nil {
		t.Errorf("%s: there are no draws", name)
		return 0, false
	}
	i, err := names.Find(d.Names(), name)
	if err != nil {
		t.Errorf("%v", err)
		return 0, false
	}
	if ess := d.BulkESS(i); !(ess >= minESS) {
		t.Errorf("%s: the effective sample size is %.0f, and a check needs %d; draw more", name, ess, minESS)
		return 0, false
	}
	return i, true
}

func within(t T, what, name string, got, want, standardError float64) bool {
	t.Helper()
	z := (got - want) / standardError
	if got == want || math.Abs(z) < MaxZ {
		return true
	}
	t.Errorf("the %s of %s is %.6g ± %.2g, want %.6g: off by %.1f Monte Carlo errors", what, name, got, standardError, want, z)
	return false
}

// Mean checks the mean of the named quantity.
func Mean(t T, d *diag.Draws, name string, want float64) bool {
	t.Helper()
	i, ok := usable(t, d, name)
	return ok && within(t, "mean", name, d.Mean(i), want, d.MCSE(i))
}

// SD checks the standard deviation of the named quantity. With heavy tails its
// error is unreliable; use [Quantile] there.
func SD(t T, d *diag.Draws, name string, want float64) bool {
	t.Helper()
	i, ok := usable(t, d, name)
	return ok && within(t, "standard deviation", name, d.SD(i), want, d.SDMCSE(i))
}

// Quantile checks that want is the p quantile of the named quantity.
func Quantile(t T, d *diag.Draws, name string, p, want float64) bool {
	t.Helper()
	i, ok := usable(t, d, name)
	if !ok {
		return false
	}
	ess := d.QuantileESS(i, p)
	if math.IsNaN(ess) { // the quantile is the largest value of a discrete quantity
		ess = d.BulkESS(i)
	}
	// The test is on the share of draws below want, which needs no density. That
	// share is nearly normal on the arcsine scale.
	angle, slack := math.Asin(math.Sqrt(p)), MaxZ/2/math.Sqrt(ess)
	if !(slack < angle && angle+slack < math.Pi/2) {
		t.Errorf("%s: %.0f effective draws are too few to check the %g quantile", name, ess, p)
		return false
	}
	lo, hi := d.Quantile(i, math.Pow(math.Sin(angle-slack), 2)), d.Quantile(i, math.Pow(math.Sin(angle+slack), 2))
	if !(lo <= want && want <= hi) {
		t.Errorf("the %g quantile of %s is %.6g, want %.6g: Monte Carlo error allows only %.6g to %.6g", p, name, d.Quantile(i, p), want, lo, hi)
		return false
	}
	return true
}

// Marginal checks the named quantity against a distribution, such as one of
// gonum's distuv, at five quantiles from 5% to 95%.
func Marginal(t T, d *diag.Draws, name string, want interface{ Quantile(p float64) float64 }) bool {
	t.Helper()
	for _, p := range []float64{0.5, 0.25, 0.75, 0.05, 0.95} {
		if !Quantile(t, d, name, p, want.Quantile(p)) {
			return false
		}
	}
	return true
}

// Agree checks that two independent runs give the same mean and standard
// deviation for every quantity of got.
func Agree(t T, got, want *diag.Draws) bool {
	t.Helper()
	if got == nil {
		t.Errorf("there are no draws")
		return false
	}
	passed := true
	for _, name := range got.Names() {
		i, gotOK := usable(t, got, name)
		j, wantOK := usable(t, want, name)
		passed = gotOK && wantOK &&
			within(t, "mean", name, got.Mean(i), want.Mean(j), math.Hypot(got.MCSE(i), want.MCSE(j))) &&
			within(t, "standard deviation", name, got.SD(i), want.SD(j), math.Hypot(got.SDMCSE(i), want.SDMCSE(j))) &&
			passed
	}
	return passed
}
