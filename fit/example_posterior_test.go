package fit_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/fit"
	"github.com/ergodic/ergodic/fit/expr"
	"github.com/ergodic/ergodic/mh"
)

// A counting experiment that saw 3 events over a background of 2 ± 0.3.
func ExamplePosterior_UpperLimit() {
	var m fit.Model
	signal := m.Param("signal").Positive()
	background := m.Param("background").Positive().Constrain(2, 0.3)
	m.Observe([]float64{3}, expr.Poisson(signal.Add(background)))
	posterior, err := m.Sample(context.Background(), mh.Config{MinESS: 20_000})
	if err != nil {
		log.Fatal(err)
	}
	limit, err := posterior.UpperLimit("signal", 0.95)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("signal < %.0f events at 95%%\n", limit)
	// Output: signal < 6 events at 95%
}

// A logistic regression, with and without an effect for each of six clinics.
func ExamplePosterior_LOO() {
	ctx := context.Background()
	var dose, cured []float64
	var clinic []int
	for i := range 300 {
		clinic, dose = append(clinic, i%6), append(dose, math.Sin(float64(i)))
		chance := 1 / (1 + math.Exp(2.5-float64(i%6)-dose[i]))
		cured = append(cured, math.Floor(chance+math.Mod(float64(i)*math.Phi, 1)))
	}
	predict := func(clinicsDiffer bool) *diag.Predictive {
		var m fit.Model
		base := m.Param("base").Prior(expr.Normal(0, 2))
		logit := base.Add(m.Param("slope").Prior(expr.Normal(0, 2)).Mul(dose))
		if clinicsDiffer {
			spread := m.Param("spread").Positive().Prior(expr.Normal(0, 1))
			effect := m.Vector("effect", 6).Prior(expr.Normal(0, spread))
			logit = logit.Add(effect.Index(clinic))
		}
		m.Observe(cured, expr.BernoulliLogit(logit))
		posterior, err := m.Sample(ctx, mh.Config{})
		if err != nil {
			log.Fatal(err)
		}
		loo, err := posterior.LOO(ctx)
		if err != nil {
			log.Fatal(err)
		}
		return loo
	}
	gain, gainError, err := predict(true).Compare(predict(false))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("the clinics differ:", gain > 3*gainError)
	// Output: the clinics differ: true
}
