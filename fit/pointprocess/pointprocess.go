// Package pointprocess is the likelihood of events from a Poisson point process
// whose intensity is a sum of fixed templates, each with a free amplitude, and
// of compact sources, each with free parameters:
//
//	log L = Σ log intensity(event) - expected number of events
//
// The events may lie in any space: stars on a plate, photons on the sky, flares
// in time. A [Target] is an [mh.Incremental], so in [mh.Blocks] an update of one
// source touches only the events that the source reaches.
//
// To join it with other data in a fit.Model, or to find a best fit, hand
// [Target.LogLikelihood] to Model.Func. For a few parameters and events on a
// line, that package's unbinned likelihoods are simpler.
package pointprocess

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh"
)

// ErrModel means that a [Model] is not valid.
var ErrModel = errors.New("pointprocess: bad model")

// Model describes a process. Its parameters are the templates' amplitudes,
// then those of each source in turn. Chains call its funcs from several
// goroutines at once.
type Model struct {
	// Templates are the extended parts of the intensity. Each event needs a
	// positive rate from at least one, since the sources may all move away.
	Templates []Template

	// Sources is the number of sources, and SourceDim that of the parameters of each.
	Sources, SourceDim int
	// Source fills in the footprint, which arrives empty, of a source with the
	// parameters p. It must not write to p.
	Source func(f *Footprint, p []float64)

	// AmplitudePrior and SourcePrior return the log prior density of the
	// amplitudes and of one source. Nil is flat.
	AmplitudePrior, SourcePrior func(p []float64) float64
}

// Template is a part of the intensity at unit amplitude.
type Template struct {
	Rates    []float64 // the intensity at each event
	Expected float64   // its integral over the whole region
}

// Footprint is what one source adds to the intensity.
type Footprint struct {
	Events   []int32   // those that the source reaches
	Rates    []float64 // its intensity at each of them
	Expected float64   // its integral over the whole region
}

// Add says that the source has the given intensity at an event.
func (f *Footprint) Add(event int, rate float64) {
	f.Events, f.Rates = append(f.Events, int32(event)), append(f.Rates, rate)
}

// Target is the posterior of a Model. Use [mh.With] to give it names and
// constraints. LogProb and LogLikelihood are safe for concurrent use.
type Target struct {
	model   *Model
	events  int
	scratch *sync.Pool // of *workspace
	cache
}

// workspace serves one evaluation in full.
type workspace struct {
	intensity []float64
	footprint Footprint
}

// New checks a Model and returns its Target. The templates are copied.
func New(m Model) (*Target, error) {
	if err := m.check(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrModel, err)
	}
	m.Templates = slices.Clone(m.Templates)
	for j, t := range m.Templates {
		m.Templates[j].Rates = slices.Clone(t.Rates)
	}
	events := len(m.Templates[0].Rates)
	return &Target{model: &m, events: events, scratch: &sync.Pool{
		New: func() any { return &workspace{intensity: make([]float64, events)} },
	}}, nil
}

func (m *Model) check() error {
	switch {
	case len(m.Templates) == 0:
		return errors.New("it has no Templates; give at least a background")
	case m.Sources < 0 || m.Sources > 0 && (m.SourceDim < 1 || m.Source == nil):
		return fmt.Errorf("it has %d Sources of SourceDim %d; any sources need a positive SourceDim and a Source func", m.Sources, m.SourceDim)
	case float64(m.Sources)*float64(m.SourceDim) > mh.MaxDim || len(m.Templates[0].Rates) > math.MaxInt32:
		return fmt.Errorf("it is over the limit of %d parameters or %d events", mh.MaxDim, math.MaxInt32)
	}
	bad := func(v float64) bool { return !(v >= 0) || math.IsInf(v, 0) }
	total := make([]float64, len(m.Templates[0].Rates))
	for j, t := range m.Templates {
		if len(t.Rates) != len(total) {
			return fmt.Errorf("template %d has %d Rates, but template 0 has %d; give one for each event", j, len(t.Rates), len(total))
		}
		if i := slices.IndexFunc(t.Rates, bad); i >= 0 {
			return fmt.Errorf("template %d has the rate %v at event %d; it must be finite and not negative", j, t.Rates[i], i)
		}
		if bad(t.Expected) || t.Expected == 0 {
			return fmt.Errorf("template %d has Expected %v; it must be the integral of its intensity", j, t.Expected)
		}
		vec.Axpy(total, 1, t.Rates)
	}
	if i := slices.Index(total, 0); i >= 0 {
		return fmt.Errorf("no template has a positive rate at event %d; add a background that covers it", i)
	}
	return nil
}

// Dim returns the number of parameters.
func (t *Target) Dim() int { return len(t.model.Templates) + t.model.Sources*t.model.SourceDim }

// Clone returns a Target with a cache of its own.
func (t *Target) Clone() mh.Target {
	return &Target{model: t.model, events: t.events, scratch: t.scratch}
}

// LogProb returns the log of the priors times the likelihood.
func (t *Target) LogProb(x []float64) float64 {
	logp := t.LogLikelihood(x)
	if math.IsNaN(logp) {
		return logp
	}
	m := t.model
	for k := range m.Sources {
		logp += prior(m.SourcePrior, m.source(x, k))
	}
	return logp + prior(m.AmplitudePrior, x[:len(m.Templates)])
}

// LogLikelihood returns log L at x. It is NaN if the intensity at an event is
// negative, or if x has the wrong length.
func (t *Target) LogLikelihood(x []float64) float64 {
	if len(x) != t.Dim() {
		return math.NaN()
	}
	w := t.scratch.Get().(*workspace)
	defer t.scratch.Put(w)
	expected := t.model.fill(w.intensity, x, func(int) *Footprint { return &w.footprint })
	return vec.SumLog(w.intensity) - expected
}

// fill writes the intensity at every event, and returns the expected number.
// footprint says where to keep that of each source.
func (m *Model) fill(intensity, x []float64, footprint func(k int) *Footprint) (expected float64) {
	clear(intensity)
	for j, t := range m.Templates {
		vec.Axpy(intensity, x[j], t.Rates)
		expected += x[j] * t.Expected
	}
	for k := range m.Sources {
		f := footprint(k)
		m.trace(f, x, k)
		for j, i := range f.Events {
			intensity[i] += f.Rates[j]
		}
		expected += f.Expected
	}
	return expected
}

// source returns the parameters of source k.
func (m *Model) source(x []float64, k int) []float64 {
	return x[len(m.Templates)+k*m.SourceDim:][:m.SourceDim:m.SourceDim]
}

// trace sets f to the footprint of source k.
func (m *Model) trace(f *Footprint, x []float64, k int) {
	*f = Footprint{Events: f.Events[:0], Rates: f.Rates[:0]}
	m.Source(f, m.source(x, k))
}

func prior(logProb func([]float64) float64, p []float64) float64 {
	if logProb == nil {
		return 0
	}
	return logProb(p)
}
