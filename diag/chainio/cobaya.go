package chainio

import (
	"math"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/table"
)

// cobayaEntry is one of the params in Cobaya's .updated.yaml.
type cobayaEntry struct {
	Latex    string
	Prior    yaml.Node
	Min, Max *float64
	Periodic bool
}

// cobayaPrior names a distribution of SciPy's, with its arguments.
type cobayaPrior struct {
	Dist           string
	Min, Max, A, B *float64
	Loc            float64
	Scale          *float64
	Periodic       bool
}

func (s *sidecars) parseCobaya(path string, text []byte) error {
	var info struct {
		Params  map[string]yaml.Node
		Sampler map[string]struct{ Temperature float64 }
		Post    yaml.Node
	}
	if err := yaml.Unmarshal(text, &info); err != nil {
		return table.Errorf(path, 0, "%v", err)
	}
	for name, settings := range info.Sampler {
		s.unordered = strings.Contains(name, "polychord")
		if info.Post.IsZero() { // post-processing has already undone the temperature
			s.temperature = settings.Temperature
		}
	}
	s.cobaya = map[string]diag.Param{}
	for name, node := range info.Params {
		if node.Kind != yaml.MappingNode && node.Kind != yaml.AliasNode {
			continue
		}
		p, err := decodeCobayaParam(name, &node)
		if err != nil {
			return table.Errorf(path, node.Line, "parameter %s: %v", name, err)
		}
		s.cobaya[name] = p
	}
	return nil
}

func decodeCobayaParam(name string, node *yaml.Node) (diag.Param, error) {
	var e cobayaEntry
	if err := node.Decode(&e); err != nil {
		return diag.Param{}, err
	}
	prior := cobayaPrior{Min: e.Min, Max: e.Max}
	var err error
	if ends := e.Prior.Content; e.Prior.Kind == yaml.SequenceNode && len(ends) == 2 {
		if err = ends[0].Decode(&prior.Min); err == nil {
			err = ends[1].Decode(&prior.Max)
		}
	} else {
		err = e.Prior.Decode(&prior)
	}
	lo, hi := prior.support()
	derived := e.Prior.IsZero() || e.Prior.ShortTag() == "!!null"
	return bounded(diag.Param{Name: name, Label: e.Latex, Derived: derived, Periodic: e.Periodic || prior.Periodic}, lo, hi), err
}

func (p cobayaPrior) support() (lo, hi float64) {
	or := func(v *float64, absent float64) float64 {
		if v == nil {
			return absent
		}
		return *v
	}
	lo, hi = math.Inf(-1), math.Inf(1)
	if p.Min != nil || p.Max != nil || p.Dist == "" && p.Scale == nil {
		return or(p.Min, lo), or(p.Max, hi)
	}
	switch p.Dist {
	case "", "uniform", "beta", "triang", "powerlaw", "arcsine":
		lo, hi = 0, 1
	case "halfnorm", "halfcauchy", "expon", "lognorm", "gamma", "invgamma", "chi", "chi2", "rayleigh", "maxwell", "weibull_min":
		lo = 0
	case "truncnorm", "loguniform", "reciprocal":
		lo, hi = or(p.A, lo), or(p.B, hi)
	}
	scale := or(p.Scale, 1)
	return p.Loc + scale*lo, p.Loc + scale*hi
}

// cobayaParam describes a column that a chain's header names.
func (s *sidecars) cobayaParam(name string) diag.Param {
	p, known := s.cobaya[name]
	if !known {
		p = diag.Param{Name: name, Derived: len(s.cobaya) > 0}
	}
	total, part, _ := strings.Cut(name, "__")
	if label, ok := map[string]string{"chi2": `\chi^2`, "minuslogprior": `-\log\pi`}[total]; ok && p.Label == "" {
		if part != "" {
			label += `_\mathrm{` + strings.ReplaceAll(part, "_", `\_`) + "}"
		}
		p.Label, p.Derived = label, true
	}
	return p
}
