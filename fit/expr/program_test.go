package expr_test

import (
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ergodic/ergodic/fit/expr"
)

func TestDataAreCopied(t *testing.T) {
	data, group, a := []float64{1, 2}, []int{0, 0}, mat.NewDense(2, 7, wave(14))
	e := expr.Params(0, 2).Index(group).Mul(data).Add(expr.MatVec(a, expr.Params(0, 7)))
	x := wave(7)
	want := compile(t, 7, e).Value(x)
	data[0], group[1] = 5, 1
	a.Zero()
	if got := compile(t, 7, e).Value(x); got != want {
		t.Errorf("value changed from %v to %v with the caller's slices", want, got)
	}
}

func TestConcatOfOneElementVectors(t *testing.T) {
	parts := []expr.Operand{p(0)}
	for i := range 10 {
		parts = append(parts, []int{i})
	}
	if got := compile(t, 1, expr.Concat(parts...)).Value([]float64{1}); got != 46 {
		t.Errorf("sum %v, want 46", got)
	}
}

func TestSlots(t *testing.T) {
	got := (&handle{p(7)}).Add(expr.Sum(expr.Params(2, 2)), &handle{p(3)}).Slots()
	if len(got) != 3 || got[0] != 2 || got[1] != 3 || got[2] != 7 {
		t.Errorf("slots %v, want 2, 3 and 7", got)
	}
}

func TestClonesRunAtOnce(t *testing.T) {
	m := logisticGroups(t)
	e, want := m.record(), m.plain(m.at)
	common := compile(t, len(m.at), e)
	var group sync.WaitGroup
	for _, program := range []*expr.Program{common, common.Clone(), common.Clone(), compile(t, len(m.at), e)} {
		group.Go(func() {
			for range 20 {
				if got := program.Grad(make([]float64, len(m.at)), m.at); !near(got, want, 1e-12) {
					t.Errorf("value %v, want %v", got, want)
				}
			}
		})
	}
	group.Wait()
}

func TestNoParameters(t *testing.T) {
	program := compile(t, 0, expr.Exp(0), []int{2, 3})
	program.Jacobian(nil, nil)
	if got := program.Grad(nil, nil); got != 6 {
		t.Errorf("value %v, want 6", got)
	}
}
