package chainio

import (
	"math"
	"slices"
	"strings"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/table"
)

// A csvRole is the meaning of a column in a table with a header.
type csvRole int

const (
	csvParam csvRole = iota
	csvStat
	csvChain
	csvIteration
	csvDraw
	csvLogProb
	csvLogWeight
	csvEnsemble
	csvUnordered
)

// reservedColumns are those of R posterior, Stan and CmdStanPy, and two of ours.
var reservedColumns = map[string]csvRole{
	".chain": csvChain, ".iteration": csvIteration, ".draw": csvDraw, ".log_weight": csvLogWeight,
	"chain__": csvChain, "iter__": csvIteration, "draw__": csvDraw, "lp__": csvLogProb,
	"ensemble__": csvEnsemble, "unordered__": csvUnordered,
}

// plainColumns are how ArviZ and people number rows. In a table that has a
// reserved chain column, they are parameters like any other.
var plainColumns = map[string]csvRole{"chain": csvChain, "draw": csvIteration, "iteration": csvIteration, "iter": csvIteration}

func roleOf(name string) csvRole {
	if role, ok := reservedColumns[strings.ToLower(name)]; ok {
		return role
	}
	if len(name) > 2 && strings.HasSuffix(name, "__") && name[0] != '\'' {
		return csvStat
	}
	return csvParam
}

// needsApostrophe reports whether a name would be taken for something else: a
// formula by a spreadsheet, or a reserved column by a reader.
func needsApostrophe(name string) bool {
	name = strings.TrimLeft(name, "'")
	return strings.IndexAny(strings.TrimLeft(name, " "), "=+-@\t") == 0 || roleOf(name) != csvParam
}

// readCSV reads a table with a header and a row for each draw.
func readCSV(t *table.Table) (*sheet, error) {
	s := &sheet{file: t.Name}
	if t.Empty() {
		return s, nil
	}
	// Spreadsheets often leave out the last line end, so no row is dropped here.
	last, err := t.LastRow()
	if err != nil {
		return nil, err
	}
	which, textual := t.Numeric()
	if textual != nil {
		s.notef("left out the columns %q, which hold no numbers", textual)
	}
	values, err := t.Columns(which)
	if err != nil {
		return nil, err
	}
	switch last.Ending {
	case table.Cut:
		return nil, table.Errorf(t.Name, t.Line(len(values[0])-1), "the last line has no line end, and seems cut short; if it is whole, end the line; if not, delete it or wait for the run")
	case table.Likely, table.Doubtful:
		s.noteOpenEnd(last)
	}
	return s, s.fromHeader(t, which, values, func(name string) string {
		if needsApostrophe(name) {
			return strings.TrimPrefix(name, "'")
		}
		return name
	})
}

// fromHeader sorts some columns of t by their roles, and their rows by chain.
func (s *sheet) fromHeader(t *table.Table, which []int, values [][]float64, rename func(string) string) error {
	if len(values) == 0 || len(values[0]) == 0 {
		return nil
	}
	hasChain := slices.ContainsFunc(t.Header, func(name string) bool { return roleOf(name) == csvChain })
	var all diag.Chain
	special := map[csvRole][]float64{}
	seen := map[string]bool{}
	for i, name := range t.Header {
		if (roleOf(name) == csvChain || !hasChain && strings.EqualFold(name, "chain")) && !slices.Contains(which, i) {
			return table.Errorf(t.Name, t.Line(0), "the column %q does not hold numbers; number the chains", name)
		}
	}
	for k, i := range which {
		name := t.Header[i]
		role := roleOf(name)
		if role == csvParam && !hasChain {
			role = plainColumns[strings.ToLower(name)]
		}
		if seen[name] || special[role] != nil {
			return table.Errorf(t.Name, t.HeaderLine, "%q is the second column with its name or its meaning; rename one", name)
		}
		seen[name] = true
		switch role {
		case csvParam:
			s.params, all.Values = append(s.params, diag.Param{Name: rename(name)}), append(all.Values, values[k])
			if !hasChain && (strings.EqualFold(name, "weight") || strings.EqualFold(name, "weights")) {
				s.notef("%q was read as a parameter; importance weights go in a column .log_weight, as logarithms", name)
			}
		case csvStat:
			setStat(&all, statKey(name), values[k])
		default:
			special[role] = values[k]
		}
	}
	all.LogProb, all.Weights = special[csvLogProb], special[csvLogWeight]
	s.logWeights = all.Weights != nil
	for row, w := range all.Weights {
		if !(w < math.Inf(1)) {
			return table.Errorf(t.Name, t.Line(row), "the log weight is %g; mend or delete the row", w)
		}
	}
	ends, err := sortRows(t, values, special[csvChain], special[csvIteration])
	start := 0
	for _, end := range ends {
		c := rowsOf(all, start, end)
		if ensemble := special[csvEnsemble]; ensemble != nil {
			c.Ensemble = int(ensemble[start])
		}
		c.Unordered = special[csvUnordered] != nil && special[csvUnordered][start] != 0
		s.chains, start = append(s.chains, c), end
	}
	return err
}

// sortRows orders the rows by chain and iteration, which are among the columns
// or nil, and returns where each chain ends.
func sortRows(t *table.Table, columns [][]float64, chain, iteration []float64) (ends []int, err error) {
	rows := len(columns[0])
	compare := func(a, b int) int {
		for _, key := range [...][]float64{chain, iteration} {
			if key != nil && key[a] != key[b] {
				return int(math.Copysign(1, key[a]-key[b]))
			}
		}
		return 0
	}
	sorted := true
	for row := range rows {
		for _, key := range [...][]float64{chain, iteration} {
			if key != nil && key[row]-math.Floor(key[row]) != 0 {
				return nil, table.Errorf(t.Name, t.Line(row), "%g is no number for a chain or an iteration; if the column is a parameter, rename it", key[row])
			}
		}
		sorted = sorted && (row == 0 || compare(row-1, row) <= 0)
	}
	place := func(row int) int { return row }
	if !sorted {
		order, scratch := make([]int, rows), make([]float64, rows)
		for row := range order {
			order[row] = row
		}
		slices.SortStableFunc(order, compare)
		for _, column := range columns {
			for row, from := range order {
				scratch[row] = column[from]
			}
			copy(column, scratch)
		}
		place = func(row int) int { return order[row] }
	}
	for row := 1; row < rows; row++ {
		if chain != nil && chain[row] != chain[row-1] {
			ends = append(ends, row)
		} else if iteration != nil && iteration[row] == iteration[row-1] {
			return nil, table.Errorf(t.Name, t.Line(place(row)), "iteration %g of this chain is also on line %d; give each chain its own number in a column .chain", iteration[row], t.Line(place(row-1)))
		}
	}
	return append(ends, rows), nil
}

// rowsOf returns some rows of a chain that has no repeat counts.
func rowsOf(all diag.Chain, start, end int) diag.Chain {
	cut := func(column []float64) []float64 {
		if column == nil {
			return nil
		}
		return column[start:end:end]
	}
	c := diag.Chain{LogProb: cut(all.LogProb), Weights: cut(all.Weights)}
	for _, column := range all.Values {
		c.Values = append(c.Values, cut(column))
	}
	for key, column := range all.Stats {
		setStat(&c, key, cut(column))
	}
	return c
}
