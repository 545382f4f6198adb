package main

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/ergodic/ergodic/internal/zoo"
)

// crescent integrates exp(-steepness r^2) over the crescent, and y times that.
// The circle of radius r lies in it from the angle -asin(r/2) to pi + asin(r/2).
func crescent(steepness float64) (mass, meanY float64) {
	over := func(f func(r, angle float64) float64) float64 {
		return quad.Fixed(func(r float64) float64 { return r * math.Exp(-steepness*r*r) * f(r, math.Asin(r/2)) }, 0, 1, 60, nil, 0)
	}
	mass = over(func(_, angle float64) float64 { return math.Pi + 2*angle })
	return mass, over(func(r, angle float64) float64 { return 2 * r * math.Cos(angle) }) / mass
}

func runStudy(t *testing.T, s study) map[string]trial {
	t.Helper()
	trials, err := s.run(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	var table strings.Builder
	s.print(&table, trials)
	t.Log(table.String())
	byName := map[string]trial{}
	for _, trial := range trials {
		byName[trial.Name] = trial
	}
	if byName["default"].verdict != trusted || !strings.HasPrefix(byName["box 0.05"].verdict, "NOT") {
		t.Error("want the default to converge, and the shortest steps not to")
	}
	if !testing.Short() {
		folder := t.TempDir()
		if err := s.draw(folder, trials); err != nil {
			t.Error(err)
		}
		if _, err := os.Stat(filepath.Join(folder, s.name+".png")); err != nil {
			t.Error(err)
		}
	}
	return byName
}

func TestCrescentsMatchQuadrature(t *testing.T) {
	for steepness, efficiency := range map[float64]float64{10: 0.043, 0: 0.478} {
		mass, meanY := crescent(steepness)
		trials := runStudy(t, crescentStudy("crescent", steepness))
		r := trials["rejection"]
		if math.Abs(mass/4-efficiency) > 0.0005 || math.Abs(r.acceptance-mass/4) > zoo.MaxZ*math.Sqrt(mass/4/float64(r.evaluations)) {
			t.Errorf("rejection is %.4f efficient for %.4f", r.acceptance, mass/4)
		}
		for name, trial := range trials {
			for i, want := range []float64{0, meanY} {
				if d := trial.Draws; !strings.HasPrefix(trial.verdict, "NOT") && math.Abs(d.Mean(i)-want) > zoo.MaxZ*d.MCSE(i) {
					t.Errorf("%s: mean %d is %v for %v", name, i, d.Mean(i), want)
				}
			}
		}
	}
}

func TestMuonStepsTooShortAndTooLong(t *testing.T) {
	s, err := muonStudy("", 1)
	if err != nil {
		t.Fatal(err)
	}
	trials := runStudy(t, s)
	if short, long := trials["box 0.05"], trials["box 20"]; short.acceptance < 0.9 || long.acceptance > 0.01 || long.verdict == trusted {
		t.Error("want short steps to be accepted, and long ones to be refused and not to converge")
	}
}
