// Package figure draws the pictures of an analysis, each in one call:
//
//	Corner            joint and marginal posteriors, with limits in the titles
//	Marginals         the marginal posteriors alone
//	Trace             the draws against their number
//	Autocorrelation   how long the chains remember
//	Ranks             whether the chains agree
//	Fit               data, the fitted curve with its band, and the pulls
//
// Each takes a path that ends in .png, .svg or .pdf, and replaces that file. Each
// also returns the [Figure], a grid of gonum plots. To restyle these, pass an
// empty path, change them and call [Figure.Save].
//
// Where parameters are chosen by name, "beta" stands for beta[1], beta[2], ...
//
// All text is drawn as it is typed, except a parameter's Label and whatever is
// wrapped in [Math], which are LaTeX.
//
// This is the only package of the library that builds gonum/plot.
package figure
