package chainio

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/table"
)

// A sheet is the content of one file, before it is joined with the others.
type sheet struct {
	file   string
	params []diag.Param
	chains []diag.Chain
	notes  []string

	// weight is the first column of a text chain. What it means is decided for
	// all files together, unless they declare it.
	weight   []float64
	declared Weighting

	// logWeights are Weights that are yet to be exponentiated, on one scale for
	// all files.
	logWeights bool

	temperature float64 // 0 or 1 if the chain is not tempered
}

func (s *sheet) notef(format string, args ...any) {
	s.notes = append(s.notes, s.file+": "+fmt.Sprintf(format, args...))
}

// finishedColumns reads the columns of a file that may still be growing. It
// leaves out a last row whose ending is as bad as unfinished.
func (s *sheet) finishedColumns(t *table.Table, unfinished table.Ending) ([][]float64, error) {
	last, err := t.LastRow()
	switch {
	case err != nil:
		return nil, err
	case last.Ending >= unfinished:
		t.Drop(last)
		s.notef("left out the last line, which is half written")
	case last.Ending == table.Doubtful:
		return nil, table.Errorf(t.Name, 0, "the last line has no line end, and its %.30q may be cut short; if it is whole, end the line; if not, delete it or wait for the run", last.Cell)
	case last.Ending == table.Likely:
		s.noteOpenEnd(last)
	}
	if t.Empty() {
		return nil, nil
	}
	return t.Columns(t.Named())
}

func (s *sheet) noteOpenEnd(last table.LastRow) {
	s.notef("the last line has no line end, and its %.30q was taken to be whole", last.Cell)
}

// assemble joins the sheets into the run's draws.
func (run *Run) assemble(all []*sheet, opt Options) error {
	var sheets []*sheet
	for _, s := range all {
		if len(s.chains) == 0 {
			s.notef("left out, for it has no draws")
		} else {
			sheets, run.Files = append(sheets, s), append(run.Files, s.file)
		}
	}
	if sheets == nil {
		return fmt.Errorf("%s: %w; if the sampler is running, try again later", all[0].file, ErrNoDraws)
	}
	for _, s := range sheets[1:] {
		if err := sameParams(sheets[0], s); err != nil {
			return err
		}
	}
	if err := applyWeightColumns(sheets, opt.Weights); err != nil {
		return err
	}
	cool(sheets)
	exponentiate(sheets)
	var chains []diag.Chain
	for _, s := range all {
		chains, run.Notes = append(chains, s.chains...), append(run.Notes, s.notes...)
	}
	var err error
	if run.Draws, err = diag.New(sheets[0].params, chains...); err != nil {
		return fmt.Errorf("%w: %w", table.Errorf(sheets[0].file, 0, "the draws cannot be used"), err)
	}
	return nil
}

func sameParams(first, s *sheet) error {
	if len(s.params) != len(first.params) {
		return table.Errorf(s.file, 0, "has %d parameters, but %s has %d; are they from one run?", len(s.params), first.file, len(first.params))
	}
	for i, p := range s.params {
		if want := first.params[i].Name; p.Name != want {
			return table.Errorf(s.file, 0, "has %q where %s has %q; are they from one run?", p.Name, first.file, want)
		}
	}
	return nil
}

// applyWeightColumns turns the first columns of text chains into repeat counts
// or importance weights.
func applyWeightColumns(all []*sheet, as Weighting) error {
	sheets := slices.DeleteFunc(slices.Clone(all), func(s *sheet) bool { return s.weight == nil })
	if len(sheets) == 0 && as != Automatic {
		return fmt.Errorf("%w: Options.Weights is set, but %s has no weight column that is open to choice; leave it Automatic", diag.ErrInvalid, all[0].file)
	}
	if as == Automatic {
		as = judgeWeights(sheets)
	}
	for _, s := range sheets {
		c := &s.chains[0]
		if as == Importance {
			c.Weights = s.weight
			// Nested sampling lists its points by rising likelihood.
			c.Unordered = c.Unordered || s.declared == Automatic && len(c.LogProb) > 20 && slices.IsSorted(c.LogProb) && c.LogProb[0] < slices.Max(c.LogProb)
			continue
		}
		if slices.ContainsFunc(s.weight, func(n float64) bool { return n != 1 }) {
			var err error
			if c.Repeats, err = counts(s.file, s.weight); err != nil {
				return err
			}
		}
	}
	return nil
}

func judgeWeights(sheets []*sheet) Weighting {
	var undeclared [][]float64
	for _, s := range sheets {
		switch s.declared {
		case Importance:
			return Importance
		case Automatic:
			undeclared = append(undeclared, s.weight)
		}
	}
	if !areRepeats(undeclared) {
		return Importance
	}
	return Repeats
}

func isCount(n float64) bool { return n >= 0 && n <= diag.MaxDraws && n == math.Floor(n) }

func counts(file string, column []float64) ([]int, error) {
	repeats := make([]int, len(column))
	for row, n := range column {
		if !isCount(n) {
			return nil, table.Errorf(file, 0, "row %d has weight %g, which cannot be a repeat count; read the weights as Importance", row, n)
		}
		repeats[row] = int(n)
	}
	return repeats, nil
}

// cool reweights chains that were drawn from the posterior to the power 1/T.
func cool(sheets []*sheet) {
	for _, s := range sheets {
		if s.temperature == 0 || s.temperature == 1 || s.chains[0].LogProb == nil {
			continue
		}
		c := &s.chains[0]
		logWeights := make([]float64, len(c.LogProb))
		for row, lp := range c.LogProb {
			logWeights[row], c.LogProb[row] = (s.temperature-1)*lp, s.temperature*lp
			if c.Weights != nil {
				logWeights[row] += math.Log(c.Weights[row])
			}
		}
		c.Weights, s.logWeights = logWeights, true
		s.notef("drawn at temperature %g, and reweighted to temperature 1", s.temperature)
	}
}

// exponentiate turns log weights into weights, rescaled if they would otherwise
// leave the range of a float64.
func exponentiate(sheets []*sheet) {
	var columns [][]float64
	top := math.Inf(-1)
	for _, s := range sheets {
		for _, c := range s.chains {
			if s.logWeights {
				columns, top = append(columns, c.Weights), max(top, slices.Max(c.Weights))
			}
		}
	}
	if math.Abs(top) < 100 || math.IsInf(top, 0) {
		top = 0
	}
	for _, column := range columns {
		for row, w := range column {
			column[row] = math.Exp(w - top)
		}
	}
}

// statNames pairs the keys of Chain.Stats with the names that Stan and ArviZ
// have for the same records.
var statNames = []struct{ key, stan, arviz string }{
	{"accept_stat", "accept_stat__", "acceptance_rate"},
	{"step_size", "stepsize__", "step_size"},
	{"tree_depth", "treedepth__", "tree_depth"},
	{"n_leapfrog", "n_leapfrog__", "n_steps"},
	{"divergent", "divergent__", "diverging"},
}

// statColumn returns the name of the column for a key of Chain.Stats.
func statColumn(key string) string {
	for _, n := range statNames {
		if n.key == key {
			return n.stan
		}
	}
	return key + "__"
}

// statKey undoes statColumn.
func statKey(column string) string {
	for _, n := range statNames {
		if n.stan == column {
			return n.key
		}
	}
	return strings.TrimSuffix(column, "__")
}

func setStat(c *diag.Chain, key string, values []float64) {
	if c.Stats == nil {
		c.Stats = map[string][]float64{}
	}
	c.Stats[key] = values
}

// areRepeats tells repeat counts from importance weights, which chain files both
// call "weight": counts are positive whole numbers with a mean under 10,000.
func areRepeats(columns [][]float64) bool {
	var sum, rows float64
	for _, column := range columns {
		for _, w := range column {
			if !(w >= 1 && w == math.Floor(w)) {
				return false
			}
			sum, rows = sum+w, rows+1
		}
	}
	return sum == 0 || sum <= diag.MaxDraws && sum < 10_000*rows
}
