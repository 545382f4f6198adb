package chainio

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/table"
)

// A textColumn is a column of a text chain, after the weight and the log
// posterior. It is a parameter unless stat or role is set.
type textColumn struct {
	diag.Param
	key  string // its name in the files
	stat string // its key in Chain.Stats
	role string // repeatsRole or weightsRole
}

// The first column of a chain with both repeats and weights is their product;
// two more columns hold the factors.
const (
	repeatsRole = "repeats"
	weightsRole = "weights"
)

// chainTag starts the comment in which our text chains say what the format has
// no place for.
const chainTag = "ergodic "

// A chainComment is stored as JSON, and must be understood by later releases.
type chainComment struct {
	ID         string `json:"id,omitempty"`
	Importance bool   `json:"importance,omitempty"`
	NoLogProb  bool   `json:"no_logprob,omitempty"`
	Ensemble   int    `json:"ensemble,omitempty"`
	Unordered  bool   `json:"unordered,omitempty"`
}

func startsWithWeight(header []string) bool {
	if len(header) < 3 || !strings.EqualFold(header[0], "weight") {
		return false
	}
	second := strings.ToLower(header[1])
	return strings.HasPrefix(second, "minuslog") || strings.HasPrefix(second, "-log") || strings.HasPrefix(second, "-ln")
}

// readText reads a chain whose rows are a weight, minus the log posterior, and
// the parameters.
func readText(t *table.Table, side *sidecars) (*sheet, error) {
	s := &sheet{file: t.Name, temperature: side.temperature}
	var own chainComment
	ours, nestedFit := false, false
	for _, comment := range t.Comments {
		if text, ok := strings.CutPrefix(comment, chainTag+"{"); ok {
			ours = true
			// Only a comment that is still being written has no rows below it.
			if err := json.Unmarshal([]byte("{"+text), &own); err != nil && !t.Empty() {
				return nil, table.Errorf(t.Name, 0, "the comment %.40q is damaged: %v", comment, err)
			}
		}
		nestedFit = nestedFit || slices.Equal(strings.Fields(comment), []string{"weight", "lnlikelihood", "parameters"})
	}
	values, err := s.finishedColumns(t, table.Cut)
	if values == nil {
		return s, err
	}
	columns, err := side.describe(t, len(values))
	if err != nil {
		return nil, err
	}
	for row, w := range values[0] {
		if !(w >= 0) || math.IsInf(w, 0) {
			return nil, table.Errorf(t.Name, t.Line(row), "the weight is %g; it must be finite and not negative, so mend or delete the row", w)
		}
	}
	c := diag.Chain{Ensemble: own.Ensemble, Unordered: own.Unordered || side.unordered || nestedFit}
	switch {
	case nestedFit:
		setStat(&c, "log_likelihood", values[1])
	case !own.NoLogProb:
		c.LogProb = values[1]
		for row, v := range c.LogProb {
			c.LogProb[row] = -v
		}
	}
	s.weight = values[0]
	switch {
	case own.Importance || side.unordered && !ours || nestedFit:
		s.declared = Importance
	case ours && !slices.ContainsFunc(s.weight, func(w float64) bool { return !isCount(w) }):
		s.declared = Repeats
	}
	factors := map[string][]float64{}
	for i, column := range columns {
		switch v := values[i+2]; {
		case column.role != "":
			factors[column.role] = v
		case column.stat != "":
			setStat(&c, column.stat, v)
		default:
			s.params, c.Values = append(s.params, column.Param), append(c.Values, v)
		}
	}
	if factors[repeatsRole] != nil && factors[weightsRole] != nil {
		if err := factorise(&c, s.weight, factors[repeatsRole], factors[weightsRole], t); err != nil {
			return nil, err
		}
		s.weight = nil
	}
	s.chains = []diag.Chain{c}
	return s, nil
}

// factorise sets a chain's repeats and weights. Where another tool has
// reweighted the first column since, that column counts.
func factorise(c *diag.Chain, product, repeats, weights []float64, t *table.Table) (err error) {
	if c.Repeats, err = counts(t.Name, repeats); err != nil {
		return err
	}
	c.Weights = weights
	for row, n := range repeats {
		if n > 0 && n*weights[row] != product[row] {
			weights[row] = product[row] / n
		}
	}
	return nil
}
