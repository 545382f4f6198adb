package montecarlo

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh"
)

// Result holds independent draws from a target.
type Result struct {
	// Draws has one chain, with the target's names and derived quantities.
	// Those of [Importance] have weights, which every statistic honours.
	Draws *diag.Draws
	// Evaluations is the number of points proposed.
	Evaluations int
	// Efficiency is the number of draws per evaluation: of accepted ones for
	// [Reject], and of equivalent ones for [Importance].
	Efficiency float64
	// LogIntegral estimates the log of the integral of the target over the
	// support of the proposal.
	LogIntegral Estimate
}

// MinEfficiency is the share of accepted points below which [Reject] gives up,
// once it has tried ten million.
const MinEfficiency = 1e-6

// Reject draws from t by rejection. The envelope is exp(logBound) times the
// density of the proposal, and t must nowhere rise above it; where a point shows
// that it does, the error is [ErrEnvelope] and there are no draws. The part of t
// outside the support of the proposal is left out.
func Reject(ctx context.Context, t mh.Target, proposal mh.Prior, logBound float64, opt Options) (*Result, error) {
	if math.IsNaN(logBound - logBound) {
		return nil, invalid("logBound is %v; it must be finite", logBound)
	}
	s, err := newSampler(ctx, t, proposal, opt)
	if err != nil {
		return nil, err
	}
	try := func(w *worker, _ int) (rows []float64, err error) {
		for range chunk {
			logp, logWeight, err := w.weigh()
			if err != nil {
				return nil, err
			}
			if logWeight > logBound+1e-12*(1+math.Abs(logp)+math.Abs(logBound)) {
				return nil, fmt.Errorf("%w: at %v the log of the target over the proposal is %v, but logBound is %v; raise it",
					ErrEnvelope, w.x, logWeight, logBound)
			}
			if -w.rng.ExpFloat64() < logWeight-logBound {
				rows = s.appendRow(rows, w, logp, 0)
			}
		}
		return rows, nil
	}
	chunks := 0
	for s.count() < s.N {
		if tried := float64(chunks * chunk); tried >= 10/MinEfficiency && float64(s.count()) < tried*MinEfficiency {
			err = fmt.Errorf("%w: only %d of %.0f points were accepted; lower logBound, narrow the proposal, or use mh.Sample", ErrUnreliable, s.count(), tried)
			break
		}
		missing := float64(s.N-s.count()) * float64(chunks*chunk+1) / float64(s.count()+1) // points
		n := int(min(missing/chunk+1, float64(4*chunks+16), chunksPerRound))
		results, failure := round(s.job, chunks, n, try)
		if err = failure; err != nil {
			if ctx.Err() == nil {
				return nil, err
			}
			break
		}
		for _, rows := range results {
			s.keep(rows)
		}
		chunks += n
	}
	accepted := float64(s.count())
	if accepted == 0 {
		return nil, err
	}
	r := &Result{Draws: s.draws(nil), Evaluations: chunks * chunk, Efficiency: accepted / float64(chunks*chunk)}
	r.LogIntegral = Estimate{logBound + math.Log(r.Efficiency), math.Sqrt((1 - r.Efficiency) / accepted)}
	return r, err
}

// Importance draws from a proposal and weighs each point by t over the
// proposal's density. The proposal must cover t and have tails at least as
// heavy. If the weights show that it has not, by a Pareto shape above 0.7 or an
// equivalent count below 100, the result comes with [ErrUnreliable].
func Importance(ctx context.Context, t mh.Target, proposal mh.Prior, opt Options) (*Result, error) {
	s, err := newSampler(ctx, t, proposal, opt)
	if err != nil {
		return nil, err
	}
	err = overPoints(s.job, func(w *worker, points int) ([]float64, error) {
		rows := make([]float64, 0, points*len(s.columns))
		for range points {
			logp, logWeight, err := w.weigh()
			if err != nil {
				return nil, err
			}
			if !math.IsInf(logp, -1) {
				rows = s.appendRow(rows, w, logp, logWeight)
			}
		}
		return rows, nil
	}, s.keep)
	if err != nil {
		return nil, err
	}
	if s.count() == 0 {
		return nil, fmt.Errorf("%w: the target is zero at all %d points; move the proposal to where it is not", ErrUnreliable, s.N)
	}
	weights := s.columns[len(s.params)+1]
	top := slices.Max(weights)
	floats.AddConst(-top, weights)
	vec.Exp(weights, weights)

	r := &Result{Draws: s.draws(weights), Evaluations: s.N}
	count, n := r.Draws.EquivalentCount(), float64(s.N)
	r.Efficiency = count / n
	r.LogIntegral = Estimate{top + math.Log(vec.Sum(weights)/n), math.Sqrt(max(1/count-1/n, 0))}
	if k := r.Draws.ParetoK(); k > 0.7 || count < 100 {
		return r, fmt.Errorf("%w: %d points are worth %.0f, and their weights have a Pareto shape of %.2f; "+
			"bring the proposal closer to the target and give it heavier tails, or raise N", ErrUnreliable, s.N, count, k)
	}
	return r, nil
}

// A sampler is a job that keeps points. A row holds the parameters, the derived
// quantities, the log density and the log weight.
type sampler struct {
	*job
	params  []diag.Param
	columns [][]float64
}

func newSampler(ctx context.Context, t mh.Target, proposal mh.Prior, opt Options) (*sampler, error) {
	// This checks t, and shows its clones and all that it declares.
	t = mh.Temperature(t, 1)
	if err := faultOf(t); err != nil {
		return nil, err
	}
	j, err := newJob(ctx, proposal, opt, 10_000)
	if err != nil {
		return nil, err
	}
	s := &sampler{job: j, params: t.(interface{ Params() []diag.Param }).Params()}
	s.columns = make([][]float64, len(s.params)+2)
	switch {
	case t.Dim() != proposal.Dim():
		return nil, invalid("the target has %d parameters, but the proposal has %d", t.Dim(), proposal.Dim())
	case j.N > MaxValues/len(s.columns):
		return nil, invalid("%d draws of %d values are over the limit of %d values; lower N", j.N, len(s.columns), MaxValues)
	}
	for k := range s.columns {
		s.columns[k] = make([]float64, 0, j.N)
	}
	for _, w := range j.workers {
		w.target = t.(mh.Cloner).Clone()
	}
	return s, nil
}

// weigh proposes a point, and returns the log of the target there and of its
// ratio to the proposal.
func (w *worker) weigh() (logp, logWeight float64, err error) {
	logq, err := w.propose()
	if err != nil {
		return 0, 0, err
	}
	if logp = w.target.LogProb(w.point()); !(logp <= math.MaxFloat64) {
		return 0, 0, invalid("the target's log density is %v at %v; it must be finite, or -Inf outside the support", logp, w.x)
	}
	return logp, logp - logq, nil
}

func (s *sampler) appendRow(rows []float64, w *worker, logp, logWeight float64) []float64 {
	rows = append(rows, w.x...)
	if derived := len(s.params) - len(w.x); derived > 0 {
		rows = append(rows, make([]float64, derived)...)
		w.target.(mh.Deriver).Derive(rows[len(rows)-derived:], w.point())
	}
	return append(rows, logp, logWeight)
}

func (s *sampler) keep(rows []float64) {
	for row := range slices.Chunk(rows, len(s.columns)) {
		for j, v := range row {
			s.columns[j] = append(s.columns[j], v)
		}
	}
}

func (s *sampler) count() int { return len(s.columns[0]) }

// draws returns up to N of the points kept.
func (s *sampler) draws(weights []float64) *diag.Draws {
	n, named := min(s.count(), s.N), len(s.params)
	for j, column := range s.columns {
		s.columns[j] = column[:n]
	}
	d, _ := diag.New(s.params, diag.Chain{Values: s.columns[:named], LogProb: s.columns[named], Weights: weights, Unordered: true}) // known to be valid
	return d
}
