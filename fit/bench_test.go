package fit_test

import (
	"fmt"
	"testing"

	"github.com/ergodic/ergodic/fit"
)

// decayModel is the muon model on 30 bins, or on the events themselves.
func decayModel(times []float64, binned bool) *fit.Model {
	m := new(fit.Model)
	m.Vector("p", 3).Positive().Start(2, float64(len(times)), float64(len(times))/200)
	if binned {
		m.Poisson(must(fit.Fill(fit.Bins(30, 0, 15), times)), m.Curve(decay), fit.PerBin)
	} else {
		m.Extended(fit.Events{X: times, Hi: 15}, m.Curve(decay))
	}
	return m
}

func eachDecayModel(b *testing.B, run func(b *testing.B, m *fit.Model)) {
	b.Run("bins", func(b *testing.B) { run(b, decayModel(simulatedDecays(1000), true)) })
	for _, n := range []int{1000, 10_000, 1_000_000} {
		b.Run(fmt.Sprint(n, "events"), func(b *testing.B) { run(b, decayModel(simulatedDecays(n), false)) })
	}
}

func BenchmarkLogProb(b *testing.B) {
	eachDecayModel(b, func(b *testing.B, m *fit.Model) {
		clone, x := m.Clone(), []float64{2.2, 440, 4}
		for b.Loop() {
			clone.LogProb(x)
		}
	})
}

func BenchmarkFit(b *testing.B) {
	eachDecayModel(b, func(b *testing.B, m *fit.Model) {
		for b.Loop() {
			must(m.Fit(b.Context(), fit.Options{Profile: true}))
		}
	})
}
