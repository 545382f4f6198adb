package expr_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ergodic/ergodic/fit/expr"
)

type handle struct{ expr.Expr }

func TestMistakes(t *testing.T) {
	beta, mu, three := expr.Params(0, 4).Named("beta"), p(4).Named("mu"), []float64{1, 2, 3}
	unit := expr.Normal(0, 1)
	for want, e := range map[string]expr.Expr{
		"Add: (beta * 2) has 4 elements but [1 2 3] has 3": expr.Exp(beta.Mul(2).Add(three)).Named("late"),
		"Pow: beta has 4 elements":                         beta.Pow(three),
		"Dot: beta has 4 elements":                         expr.Dot(beta, three),
		"Normal: beta has 4 elements but [1 2 3] has 3":    expr.Normal(beta, 1).LogProb(three),
		"At(4): beta has 4 elements, counted from 0":       beta.At(4),
		"At(0): mu is a scalar":                            mu.At(0),
		"Slice(2, 2) is empty":                             beta.Slice(2, 2),
		"group[1] is 4, but beta has 4 elements":           beta.Index([]int{1, 4}),
		"groups is empty":                                  beta.Index(nil),
		"2 rows and 3 columns, but beta has 4":             expr.MatVec(mat.NewDense(2, 3, nil), beta),
		"the matrix is nil":                                expr.MatVec((*mat.Dense)(nil), beta),
		"NaN in row 0, column 2":                           expr.MatVec(mat.NewDense(1, 4, []float64{0, 0, math.NaN(), 0}), beta),
		"Recur needs a scalar":                             expr.Recur(beta, 1, beta),
		"element 1 of 2 in the data is NaN":                mu.Add([]float64{0, math.NaN()}),
		"an operand is NaN":                                mu.Add(math.NaN()),
		"empty slice":                                      mu.Add([]float64{}),
		"at least one element":                             expr.Concat(),
		"an operand is a string":                           mu.Add("1"),
		"an operand is a <nil>":                            expr.Sum(nil),
		"an operand is a nil *expr_test.handle":            mu.Add((*handle)(nil)),
		"zero Expr":                                        expr.Of(make([]expr.Expr, 2)),
		"zero Dist":                                        expr.Dist{}.Cut(0, 1).LogProb(1),
		"slots count from 0":                               p(-1),
		"reads slot 5, but there are only 5":               mu.Add(p(5)),
		"needs a func":                                     expr.Define(nil)(mu),
		"Normal: sigma[1] is 0, but must be positive":      expr.Normal(mu, []float64{1, 0}).LogProb(1),
		"Normal: sigma is NaN":                             expr.Normal(mu, expr.Sqrt(-1)).LogProb(1),
		"Binomial: p is 2":                                 expr.Binomial(3, 2).CDF(1),
		"the width is -1":                                  expr.Uniform(2, 1).Prob(mu),
		"Poisson(mu) cannot give the data: x[1] is -1":     expr.Poisson(mu).LogProb([]int{1, -1}),
		"x is 0.5, which is not a whole number":            expr.BernoulliLogit(mu).LogProb(0.5),
		"x[0] is +Inf":                                     expr.Normal(mu, 1).LogProb([]float64{inf}),
		"element 0 lies outside its own bounds":            expr.Binomial([]int{1, 5}, mu).LogProb([]int{2, 2}),
		"x is 3, which is not a finite number from 0 to 2": expr.Exponential(mu).Cut(-1, 2).LogProb(3),
		"no probability from 2 to 1":                       unit.Cut(2, 1).LogProb(mu),
		"no probability from 2 to 3":                       expr.Uniform(0, 1).Cut(2, 3).LogProb(mu),
		"Mixture has 3 parts":                              expr.Mixture(mu, unit, unit, unit).LogProb(1),
		"a weight is -1":                                   expr.Mixture(2, unit, unit).LogProb(mu),
		"distribution of whole numbers":                    expr.Mixture(mu, unit, expr.Poisson(1)).LogProb(1),
	} {
		_, err := expr.Compile(5, e)
		if !errors.Is(err, expr.ErrInvalid) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), " at errors_test.go:") {
			t.Errorf("got %v, want an error at a line of this file with %q", err, want)
		}
	}
}
