package main

import (
	"io"
	"math"
	"strings"
	"testing"

	"github.com/ergodic/ergodic/diag/chainio"
	"github.com/ergodic/ergodic/internal/shared"
)

func TestSimulatedLifetimeIsRecovered(t *testing.T) {
	a, err := analyse(t.Context(), io.Discard, simulate(1), 1)
	if err != nil {
		t.Fatal(err)
	}
	if mean, sd := a.posterior.Draws.Mean(0), a.posterior.Draws.SD(0); math.Abs(mean-2.197) > 3*sd || sd > 0.2 {
		t.Errorf("tau = %v +- %v, want 2.197", mean, sd)
	}
}

func TestPrintsTheLecturesFit(t *testing.T) {
	times, err := chainio.ReadValues(shared.Path(t, "muon", "decay_times_1000.dat"))
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if _, err := analyse(t.Context(), &out, times, 1); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"tau 2.316 +- 0.113", "Nsig 430.8 +- 16.6", "Nbg 4.399 +- 0.424", "chi-square 22.46 for the data"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in\n%s", want, &out)
		}
	}
}

func TestTimesInOtherUnitsAreRefused(t *testing.T) {
	if _, err := analyse(t.Context(), io.Discard, []float64{2200, 310, 5400}, 1); err == nil || !strings.Contains(err.Error(), "microseconds") {
		t.Errorf("got %v", err)
	}
}
