package diag_test

import (
	"cmp"
	"errors"
	"reflect"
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

// Every method whose first argument is a parameter's number explains a wrong one.
func TestUnknownParameter(t *testing.T) {
	d := threeColumns(t, diag.Named("a", "u[1]", "u[2]"))
	if i, err := d.Find("u[2]"); i != 2 || err != nil {
		t.Errorf("got %d, %v", i, err)
	}
	if _, err := d.Find("typo"); !errors.Is(err, diag.ErrInvalid) || !strings.Contains(err.Error(), `"typo"; there are a`) {
		t.Errorf("got %v", err)
	}
	call := func(method reflect.Value, i int) (failure any) {
		defer func() { failure = cmp.Or(recover(), failure) }()
		args := []reflect.Value{reflect.ValueOf(i)}
		for k := 1; k < method.Type().NumIn(); k++ {
			args = append(args, reflect.Zero(method.Type().In(k)))
		}
		results := method.Call(args)
		return results[len(results)-1].Interface()
	}
	for about, method := range reflect.ValueOf(d).Methods() {
		if method.Type().NumIn() == 0 || method.Type().In(0).Kind() != reflect.Int || slices.Contains([]string{"Chain", "DropBurnIn", "Thin"}, about.Name) {
			continue
		}
		for i, want := range map[int]string{d.Index("typo"): "unknown name; the names are a, u[1]", 3: "from 0 to 2"} {
			if err, _ := call(method, i).(error); !errors.Is(err, diag.ErrInvalid) || !strings.Contains(err.Error(), want) {
				t.Errorf("%s(%d): got %v, want %s", about.Name, i, err, want)
			}
		}
	}
}

func TestVerdictExplainsAnRHatUnderOne(t *testing.T) {
	if v := threeColumns(t, diag.Named("a", "b", "c")).Verdict(diag.Thresholds{MaxRHat: 0.01}); !strings.Contains(v.String(), "set MaxRHat to 1.01") {
		t.Errorf("got %v", v)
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
