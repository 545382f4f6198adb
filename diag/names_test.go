package diag_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/ergodic/ergodic/diag"
)

func threeColumns(t *testing.T, params []diag.Param) *diag.Draws {
	d, err := diag.New(params, diag.Chain{Values: [][]float64{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestSelectTakesAWholeVector(t *testing.T) {
	d, err := threeColumns(t, diag.Named("a", "u[1]", "u[2]")).Select("u", "a")
	if err != nil || !slices.Equal(d.Names(), []string{"u[1]", "u[2]", "a"}) || d.Mean(1) != 8 {
		t.Errorf("got %v, %v", d, err)
	}
}

func TestWithLabelsLeavesTheOriginal(t *testing.T) {
	d := threeColumns(t, diag.Named("a", "b", "c"))
	got, err := d.WithLabels(map[string]string{"b": `\beta`})
	if err != nil || got.Params()[1].Label != `\beta` || d.Params()[1].Label != "" || got.Mean(1) != 5 {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := d.WithLabels(map[string]string{"B": "b"}); !errors.Is(err, diag.ErrInvalid) {
		t.Errorf("an unknown name gave %v", err)
	}
}

func TestPredictiveRefusesAPosterior(t *testing.T) {
	for want, d := range map[string]*diag.Draws{
		"under two draws":   nil,
		`Select("log_lik")`: threeColumns(t, diag.Named("a", "log_lik[1]", "log_lik[2]")),
		"s is bounded":      threeColumns(t, append(diag.Named("a", "b"), diag.Param{Name: "s", Hi: 10})),
	} {
		for _, estimate := range []func(*diag.Draws) (*diag.Predictive, error){diag.LOO, diag.WAIC} {
			if _, err := estimate(d); !errors.Is(err, diag.ErrInvalid) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	}
}
