// Package fit fits models to data. One [Model] gives the maximum-likelihood
// answer, as Minuit does, and the posterior, as Stan does.
//
// Declare parameters, a curve and the data, and make one call:
//
//	var m fit.Model
//	m.Param("tau").Range(0.1, 20)
//	m.Param("Nsig").Range(0, 5000)
//	m.Param("Nbg").Range(0, 100)
//	decay := m.Curve(func(t float64, p []float64) float64 {
//		tau, nsig, nbg := p[0], p[1], p[2]
//		return nsig/tau*math.Exp(-t/tau) + nbg
//	})
//	m.Poisson(hist, decay, fit.PerBin)
//
//	best, err := m.Fit(ctx, fit.Options{})
//	posterior, err := m.Sample(ctx, mh.Config{})
//
// A [Param] can have a range, a prior, a Gaussian constraint or a fixed value.
// It is also an expression of package [expr], so priors can depend on other
// parameters, and a model without Go funcs has exact gradients.
//
// The likelihoods are [Model.ChiSquare], [Model.Poisson], [Model.Binomial],
// [Model.Unbinned] and [Model.Extended] for a [Curve], [Model.Observe] for any
// distribution, and [Model.LogLikelihood] for the user's own. Each call adds a
// data set, and data sets share parameters by using the same ones.
//
// A [Result] has errors, profile intervals, limits, contours and tests of the
// fit. A [Posterior] has draws, credible intervals, limits and bands, and
// predictive checks. Both
// come with an error when they cannot be trusted. A Model is also an
// [mh.Target], for use with any of that package's methods.
package fit
