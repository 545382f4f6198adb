package posteriors

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/interp"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ergodic/ergodic/internal/zoo"
)

const radonName = "radon_variable_intercept_noncentered"

// useExactRadon replaces the reference, a run of Stan, by quadrature. That run
// states the errors of its means alone, and those of its sds and quantiles are
// about twice as large as they imply. The two must agree on the means.
func (p *Posterior) useExactRadon(t *testing.T) {
	for name, exact := range exactRadon(t, &p.data) {
		if run := p.Reference[name]; !(math.Abs(run.Mean-exact.Mean) < zoo.MaxZ*run.MCSE) {
			t.Errorf("the mean of %s is %v by quadrature and %v by Stan", name, exact.Mean, run.Mean)
		}
		p.Reference[name] = exact
	}
}

// exactRadon sums over a grid of the two scales, given which the rest is Gaussian.
func exactRadon(t *testing.T, d *data) map[string]Moments {
	const nodes = 40
	spreads, noises := floats.Span(make([]float64, nodes), 0.08, 0.7), floats.Span(make([]float64, nodes), 0.62, 0.86)
	dim := d.J + 2 // alpha, beta and mu_alpha
	design, contrasts := mat.NewDense(len(d.LogRadon), dim, nil), mat.NewDense(d.J, dim, nil)
	for i, county := range d.CountyIdx {
		design.Set(i, county-1, 1)
		design.Set(i, d.J, d.Floor[i])
	}
	for j := range d.J {
		contrasts.Set(j, j, 1)
		contrasts.Set(j, d.J+1, -1)
	}
	var fromData, fromGroups mat.SymDense
	var projection mat.VecDense
	fromData.SymOuterK(1, design.T())
	fromGroups.SymOuterK(1, contrasts.T())
	projection.MulVec(design.T(), mat.NewVecDense(len(d.LogRadon), d.LogRadon))

	var weights []float64
	parts := make([][]distuv.Normal, dim)
	for _, spread := range spreads {
		for _, noise := range noises {
			var precision, groups, cov mat.SymDense
			precision.ScaleSym(1/(noise*noise), &fromData)
			groups.ScaleSym(1/(spread*spread), &fromGroups)
			precision.AddSym(&precision, &groups)
			for i := d.J; i < dim; i++ {
				precision.SetSym(i, i, precision.At(i, i)+0.01)
			}
			var root mat.Cholesky
			if !root.Factorize(&precision) || root.InverseTo(&cov) != nil {
				t.Fatal("the precision is singular")
			}
			var mean mat.VecDense
			mean.MulVec(&cov, &projection)
			mean.ScaleVec(1/(noise*noise), &mean)
			misfit := (floats.Dot(d.LogRadon, d.LogRadon) - mat.Dot(&mean, &projection)) / (noise * noise)
			weights = append(weights, -(misfit+root.LogDet()+spread*spread+noise*noise)/2-float64(d.J)*math.Log(spread)-float64(len(d.LogRadon))*math.Log(noise))
			for i := range parts {
				parts[i] = append(parts[i], distuv.Normal{Mu: mean.AtVec(i), Sigma: math.Sqrt(cov.At(i, i))})
			}
		}
	}
	total := floats.LogSumExp(weights)
	bySpread, byNoise := make([]float64, nodes), make([]float64, nodes)
	for k := range weights {
		weights[k] = math.Exp(weights[k] - total)
		bySpread[k/nodes] += weights[k]
		byNoise[k%nodes] += weights[k]
	}
	exact := map[string]Moments{"sigma_alpha": tabulated(t, spreads, bySpread), "sigma_y": tabulated(t, noises, byNoise)}
	for i, normals := range parts {
		name := fmt.Sprintf("alpha[%d]", i+1)
		if i >= d.J {
			name = []string{"beta", "mu_alpha"}[i-d.J]
		}
		centre := normals[floats.MaxIdx(weights)]
		at, density := floats.Span(make([]float64, nodes), centre.Mu-8*centre.Sigma, centre.Mu+8*centre.Sigma), make([]float64, nodes)
		for k, normal := range normals {
			for j, x := range at {
				density[j] += weights[k] * normal.Prob(x)
			}
		}
		exact[name] = tabulated(t, at, density)
	}
	return exact
}

// tabulated returns the moments of a smooth density that is known at some places.
func tabulated(t *testing.T, at, density []float64) Moments {
	logs := make([]float64, len(at))
	for i, v := range density {
		logs[i] = math.Log(v)
	}
	var spline interp.NaturalCubic
	if err := spline.Fit(at, logs); err != nil {
		t.Fatal(err)
	}
	x := floats.Span(make([]float64, 20_000), at[0], at[len(at)-1])
	weights := make([]float64, len(x))
	for i := range x {
		weights[i] = math.Exp(spline.Predict(x[i]))
	}
	mean, sd := stat.PopMeanStdDev(x, weights)
	return Moments{Mean: mean, SD: sd, Q05: stat.Quantile(0.05, stat.Empirical, x, weights), Q95: stat.Quantile(0.95, stat.Empirical, x, weights)}
}
