package fit

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ergodic/ergodic/fit/expr"
	"github.com/ergodic/ergodic/internal/vec"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
)

// Sums over a data set run in blocks that fit the first-level cache. Blocks
// form chunks, which are shared among workers and added in order, so the sum
// depends on the size of the data set but not on the number of workers.
const (
	blockSize      = 512
	minChunkBlocks = 2
	maxChunks      = 64
	sharedSize     = 16384 // the least points that are worth more than one chunk
)

// A term is a data set with its likelihood. Its methods work at e's state.
type term interface {
	// values returns what was observed.
	values() []float64
	// pointwise returns the log-likelihood of each value.
	pointwise(e *evaluator) ([]float64, error)
	// pulls returns the standardised residuals, or nil if there are none.
	pulls(e *evaluator) []float64
	// misfit measures how badly the data fit, on the scale of a chi-square.
	misfit(e *evaluator) (float64, error)
	// simulate returns the same term with values drawn from the model.
	simulate(e *evaluator, rng *rand.Rand) (term, error)
}

// A family is the law of observed values given their expectations mu. Where a
// method takes first, mu is a block that begins with that point.
type family interface {
	values() []float64
	// deviance returns the block's share of -2 ln L, counted from a perfect
	// fit, or NaN if an expectation is impossible. It may overwrite mu.
	deviance(mu []float64, first int) float64
	// standardise writes a scale and a residual for each point, such that the
	// deviance has the slope -2·scale·residual in mu and the expected
	// curvature 2·scale².
	standardise(scale, residual, mu []float64, first int)
	// best returns the log-likelihood of point i at zero deviance.
	best(i int) float64
	// logLikelihood returns the sum of best less half the deviance.
	logLikelihood(mu expr.Expr) expr.Expr
}

// A sampleable family can replace its values by random ones.
type sampleable interface {
	draw(mu []float64, rng *rand.Rand) family
}

// A dataset is a term whose expectations come from a curve.
type dataset struct {
	family
	curve   *Curve
	n       int
	x       []float64 // the predictors, point by point
	perfect float64   // the log-likelihood at zero cost

	widths   []float64          // of bins, if they multiply the curve
	edges    []float64          // of bins, if the curve is integrated over them
	cholesky *blas64.Triangular // of the covariance; the family's values are decorrelated by it
	unscaled bool               // the points have a common, unknown error
	region   *region            // of events
}

// newDataset returns a data set, as yet without a family, on one or several predictors.
func (m *Model) newDataset(c *Curve, x []float64, columns [][]float64) (*dataset, error) {
	columns, err := predictors(x, columns)
	if err != nil {
		return nil, err
	}
	points, err := m.points(c, columns)
	if err != nil {
		return nil, err
	}
	return &dataset{curve: c, n: len(columns[0]), x: points}, nil
}

// with returns a copy of the data set that has the family f.
func (d dataset) with(f family) *dataset {
	d.family, d.perfect = f, 0
	for i := range d.n {
		d.perfect += f.best(i)
	}
	if d.cholesky != nil {
		for i := range d.n {
			d.perfect -= math.Log(d.cholesky.Data[i*d.cholesky.Stride+i])
		}
	}
	return &d
}

// block returns the number of points that are predicted at once.
func (d *dataset) block() int {
	if d.cholesky != nil {
		return d.n
	}
	return min(d.n, blockSize)
}

// chunks returns the number of chunks and the points in each but the last.
func (d *dataset) chunks() (count, size int) {
	if d.n < sharedSize || d.cholesky != nil {
		return 1, d.n
	}
	size = blockSize * max(minChunkBlocks, d.n/(blockSize*maxChunks)+1)
	return (d.n + size - 1) / size, size
}

// predict writes the expectations of the points from first on to mu.
func (d *dataset) predict(mu []float64, first int, state []float64, s *scratch) {
	end := first + len(mu)
	if d.edges != nil {
		d.curve.integrals(mu, d.edges[first:end+1], state, s)
		return
	}
	width := len(d.x) / d.n
	d.curve.eval(mu, d.x[first*width:end*width], state, s)
	if d.widths != nil {
		vec.Mul(mu, mu, d.widths[first:end])
	}
	if d.cholesky != nil {
		blas64.Trsv(blas.NoTrans, *d.cholesky, blas64.Vector{N: d.n, Inc: 1, Data: mu})
	}
}

// expected returns the expectations of all points.
func (d *dataset) expected(e *evaluator) []float64 {
	mu := make([]float64, d.n)
	for first := 0; first < d.n; first += d.block() {
		d.predict(mu[first:min(first+d.block(), d.n)], first, e.state, e.scratch[0])
	}
	return mu
}

// chunkDeviance returns the deviance of one chunk.
func (d *dataset) chunkDeviance(chunk int, state []float64, s *scratch) (sum float64) {
	_, size := d.chunks()
	end := min((chunk+1)*size, d.n)
	for first := chunk * size; first < end; first += d.block() {
		mu := sized(&s.mu, min(d.block(), end-first))
		d.predict(mu, first, state, s)
		sum += d.deviance(mu, first)
	}
	return sum
}

// cost returns -2 ln L less a constant, or for an unscaled data set the sum of
// squared residuals.
func (d *dataset) cost(e *evaluator) (sum float64) {
	if count, _ := d.chunks(); count > 1 && len(e.scratch) > 1 {
		var parts [maxChunks]float64
		e.each(count, func(chunk int, s *scratch) { parts[chunk] = d.chunkDeviance(chunk, e.state, s) })
		for _, part := range parts[:count] {
			sum += part
		}
	} else {
		for chunk := range count {
			sum += d.chunkDeviance(chunk, e.state, e.scratch[0])
		}
	}
	if d.region != nil {
		sum += d.region.cost(d.integral(e.state, e.scratch[0]))
	}
	if d.unscaled {
		sum += d.family.(*gaussian).rounding
	}
	return sum
}

// logLikelihoodOf returns the log-likelihood for the given cost. An unknown
// error takes its best value, which up to a constant is the same as
// integrating it out with the prior 1/σ.
func (d *dataset) logLikelihoodOf(cost float64) float64 {
	if n := float64(d.n); d.unscaled {
		return d.perfect - n/2*(math.Log(cost/n)+1)
	}
	return d.perfect - cost/2
}

// observed returns the number of points, less those with no trials.
func (d *dataset) observed() int {
	if b, ok := d.family.(*binomial); ok {
		return floats.Count(func(n float64) bool { return n > 0 }, b.total)
	}
	return d.n
}

// fractional reports whether there are counts that are not whole, as in expected
// ("Asimov") data.
func (d *dataset) fractional() bool {
	return d.region == nil && !d.isGaussian() && slices.ContainsFunc(d.family.values(), func(n float64) bool { return n != math.Floor(n) })
}

// isFormula reports whether the log-likelihood can be written as an expression.
func (d *dataset) isFormula() bool {
	if d.fractional() { // which expressions do not take
		return false
	}
	return d.n > 0 && d.curve.formula != nil && (!d.integrates() || d.curve.primitive == nil || d.curve.primitive.formula != nil)
}

func (d *dataset) integrates() bool { return d.edges != nil || d.region != nil }

// expression returns the log-likelihood of a data set for which isFormula holds.
func (d *dataset) expression() expr.Expr {
	var mu expr.Expr
	if d.edges != nil {
		mu = d.curve.integralsExpr(d.edges)
	} else {
		mu = d.curve.apply(expr.Of(d.x))
	}
	switch {
	case d.widths != nil:
		mu = mu.Mul(d.widths)
	case d.region != nil:
		integral := expr.Sum(d.curve.integralsExpr(d.panels()))
		return d.logLikelihood(mu).Add(d.region.logLikelihood(integral)).Add(d.perfect)
	case d.cholesky != nil || d.unscaled:
		return d.squaresExpr(mu)
	}
	return d.logLikelihood(mu)
}

func (d *dataset) values() []float64 {
	values := append([]float64(nil), d.family.values()...)
	if d.cholesky != nil {
		blas64.Trmv(blas.NoTrans, *d.cholesky, blas64.Vector{N: d.n, Inc: 1, Data: values})
	}
	return values
}

func (d *dataset) pointwise(e *evaluator) ([]float64, error) {
	if d.unscaled {
		return nil, errUnscaled("the pointwise log-likelihood")
	}
	logs, shared := d.expected(e), 0.0
	if d.region != nil {
		shared = (d.perfect - d.region.cost(d.integral(e.state, e.scratch[0]))/2) / float64(d.n)
	}
	for i := range logs {
		logs[i] = shared + d.best(i) - d.deviance(logs[i:i+1], i)/2
		if d.cholesky != nil {
			logs[i] -= math.Log(d.cholesky.Data[i*d.cholesky.Stride+i])
		}
	}
	return logs, nil
}

func (d *dataset) pulls(e *evaluator) []float64 {
	if d.region != nil {
		return nil
	}
	pulls := make([]float64, d.n)
	d.standardise(make([]float64, d.n), pulls, d.expected(e), 0)
	if d.unscaled {
		vec.Scale(pulls, math.Sqrt(e.freedom(d)/d.cost(e)), pulls)
	}
	return pulls
}

func (d *dataset) misfit(e *evaluator) (float64, error) {
	switch {
	case d.unscaled:
		return 0, errUnscaled("a test of the fit")
	case d.region != nil:
		return d.binnedMisfit(e), nil
	}
	return d.cost(e), nil
}

func (d *dataset) simulate(e *evaluator, rng *rand.Rand) (term, error) {
	if d.region != nil {
		return d.simulateEvents(e, rng)
	}
	mu := d.expected(e)
	if err := d.impossible(mu, false); err != nil {
		return nil, errorf(ErrModel, "cannot simulate data: %w", err)
	}
	if d.unscaled {
		sigma := math.Sqrt(d.cost(e) / e.freedom(d))
		for i := range mu {
			mu[i] += sigma * rng.NormFloat64()
		}
		return d.with(newGaussian(mu, nil)), nil
	}
	return d.with(d.family.(sampleable).draw(mu, rng)), nil
}

// impossible names the first expectation that the family cannot have or, if
// givenData is set, that cannot have given the data.
func (d *dataset) impossible(mu []float64, givenData bool) error {
	for i, v := range mu {
		if cost := d.deviance([]float64{v}, i); math.IsNaN(cost) || notFinite(v) || givenData && notFinite(cost) {
			return d.badPoint(i, v)
		}
	}
	return nil
}

func (d *dataset) badPoint(i int, mu float64) error {
	what := "an impossible expectation"
	if mu < 0 {
		what = "a negative expectation"
	}
	width := len(d.x) / d.n
	return fmt.Errorf("the curve gives %s, %g, at point %d (x = %g)", what, mu, i, d.x[i*width:(i+1)*width])
}
