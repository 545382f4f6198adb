package pointprocess

import (
	"bytes"
	"encoding/gob"
	"slices"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/internal/vec"
)

// A cache is one chain's intensity. A change is applied to it at once, with a
// record of what it overwrote.
type cache struct {
	state state

	spare   []float64   // the intensity before the amplitudes changed
	swapped bool        // they did
	moved   []int       // the sources that changed
	trials  []Footprint // their new footprints
	// Every write to the intensity since, in order.
	edited        []int32
	before, after []float64
	_             cacheline.Pad
}

type state struct {
	Intensity  []float64   // by event
	Footprints []Footprint // by source
}

// Reset builds the cache; see [mh.Incremental].
func (t *Target) Reset(x []float64) {
	s := &t.state
	if len(s.Intensity) != t.events || len(s.Footprints) != t.model.Sources {
		*s = state{make([]float64, t.events), make([]Footprint, t.model.Sources)}
	}
	t.model.fill(s.Intensity, x, func(k int) *Footprint { return &s.Footprints[k] })
}

// Change returns the change of LogProb. Its cost is in proportion to the events
// that the changed sources reach, or to all if an amplitude has changed.
func (t *Target) Change(params []int, from, to []float64) (change float64) {
	m := t.model
	t.swapped, t.moved, t.edited, t.before, t.after = false, t.moved[:0], t.edited[:0], t.before[:0], t.after[:0]
	for _, i := range params {
		switch {
		case from[i] == to[i]:
		case i < len(m.Templates):
			t.swapped = true
		default:
			t.moved = append(t.moved, (i-len(m.Templates))/m.SourceDim)
		}
	}
	if t.swapped {
		change = t.changeAmplitudes(from[:len(m.Templates)], to[:len(m.Templates)])
	}
	slices.Sort(t.moved)
	t.moved = slices.Compact(t.moved)
	for n, k := range t.moved {
		if n == len(t.trials) {
			t.trials = append(t.trials, Footprint{})
		}
		old, trial := &t.state.Footprints[k], &t.trials[n]
		m.trace(trial, to, k)
		t.apply(trial, 1) // first, so that rounding cannot take the intensity below zero on the way
		t.apply(old, -1)
		change += old.Expected - trial.Expected + prior(m.SourcePrior, m.source(to, k)) - prior(m.SourcePrior, m.source(from, k))
	}
	return change + vec.SumLog(t.after) - vec.SumLog(t.before)
}

func (t *Target) changeAmplitudes(from, to []float64) (change float64) {
	old := t.state.Intensity
	if t.spare == nil {
		t.spare = make([]float64, t.events)
	}
	t.state.Intensity, t.spare = t.spare, old
	// In pieces that stay in the first-level cache from one pass to the next.
	const piece = 1024
	for at := 0; at < t.events; at += piece {
		end := min(at+piece, t.events)
		now, base := t.state.Intensity[at:end], old[at:end]
		for j, template := range t.model.Templates {
			if to[j] != from[j] {
				vec.AxpyTo(now, to[j]-from[j], template.Rates[at:end], base)
				base = now
			}
		}
		change += vec.SumLog(now) - vec.SumLog(old[at:end])
	}
	for j, template := range t.model.Templates {
		change -= (to[j] - from[j]) * template.Expected
	}
	return change + prior(t.model.AmplitudePrior, to) - prior(t.model.AmplitudePrior, from)
}

// apply adds a footprint to the intensity with the given sign.
func (t *Target) apply(f *Footprint, sign float64) {
	at, n := len(t.edited), len(f.Events)
	t.edited = append(t.edited, f.Events...)
	t.before, t.after = slices.Grow(t.before, n)[:at+n], slices.Grow(t.after, n)[:at+n]
	intensity, rates, before, after := t.state.Intensity, f.Rates[:n], t.before[at:][:n], t.after[at:][:n]
	for j, i := range f.Events {
		was := intensity[i]
		now := was + sign*rates[j]
		before[j], after[j], intensity[i] = was, now, now
	}
}

// Keep accepts the last Change.
func (t *Target) Keep() {
	for n, k := range t.moved {
		f, trial := &t.state.Footprints[k], &t.trials[n]
		*f = Footprint{append(f.Events[:0], trial.Events...), append(f.Rates[:0], trial.Rates...), trial.Expected}
	}
}

// Undo takes back the last Change.
func (t *Target) Undo() {
	if t.swapped {
		t.state.Intensity, t.spare = t.spare, t.state.Intensity
		return
	}
	intensity, before := t.state.Intensity, t.before[:len(t.edited)]
	for j, i := range slices.Backward(t.edited) {
		intensity[i] = before[j]
	}
}

// MarshalBinary saves the cache with its rounding, so that a run resumes exactly.
func (t *Target) MarshalBinary() ([]byte, error) {
	var b bytes.Buffer
	err := gob.NewEncoder(&b).Encode(t.state)
	return b.Bytes(), err
}

// UnmarshalBinary restores the cache.
func (t *Target) UnmarshalBinary(data []byte) error {
	t.state = state{}
	return gob.NewDecoder(bytes.NewReader(data)).Decode(&t.state)
}
