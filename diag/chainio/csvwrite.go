package chainio

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ergodic/ergodic/diag"
)

// writeCSV writes a row for each draw, with the columns of R posterior.
func writeCSV(dst io.Writer, d *diag.Draws) error {
	has := surveyChains(d)
	var header []string
	for _, name := range d.Names() {
		if needsApostrophe(name) {
			name = "'" + name
		}
		header = append(header, name)
	}
	for _, key := range has.stats {
		name := statColumn(key)
		if roleOf(name) != csvStat || needsApostrophe(key) {
			return fmt.Errorf("%w: Stats[%q] cannot be a column of a CSV file; rename it", diag.ErrInvalid, key)
		}
		header = append(header, name)
	}
	extras := map[string]bool{"lp__": has.logProb, ".log_weight": has.weights, "ensemble__": has.ensembles, "unordered__": has.unordered}
	maps.DeleteFunc(extras, func(_ string, wanted bool) bool { return !wanted })
	extraNames := slices.Sorted(maps.Keys(extras))

	w := bufio.NewWriterSize(dst, bufferSize)
	w.WriteString(".chain,.iteration,.draw")
	for _, name := range append(header, extraNames...) {
		if strings.ContainsAny(name, "\r\n\x00") {
			return fmt.Errorf("%w: the name %q has a line break or a NUL, which a CSV header cannot hold; rename it", diag.ErrInvalid, name)
		}
		w.WriteString(`,"` + strings.ReplaceAll(name, `"`, `""`) + `"`)
	}
	w.WriteByte('\n')
	var cells, line []byte
	draw := 0
	for k := range d.NumChains() {
		c := d.Chain(k)
		columns := append(slices.Clip(c.Values), statColumns(c, has.stats)...)
		for _, name := range extraNames {
			columns = append(columns, extraColumn(c, name))
		}
		iteration := 0
		for row := range c.Values[0] {
			cells = cells[:0]
			for _, column := range columns {
				cells = appendNumber(append(cells, ','), column[row])
			}
			for range repeatsAt(c, row) {
				iteration, draw = iteration+1, draw+1
				line = strconv.AppendInt(line[:0], int64(k+1), 10)
				line = strconv.AppendInt(append(line, ','), int64(iteration), 10)
				line = strconv.AppendInt(append(line, ','), int64(draw), 10)
				line = append(append(line, cells...), '\n')
				w.Write(line) // a failure is kept for Flush
			}
		}
	}
	return w.Flush()
}

func extraColumn(c diag.Chain, name string) []float64 {
	rows := len(c.Values[0])
	switch name {
	case "lp__":
		return orNaN(c.LogProb, rows)
	case "ensemble__":
		return slices.Repeat([]float64{float64(c.Ensemble)}, rows)
	case "unordered__":
		if c.Unordered {
			return slices.Repeat([]float64{1}, rows)
		}
		return make([]float64, rows)
	}
	logs := make([]float64, rows)
	for row, w := range c.Weights {
		logs[row] = math.Log(w)
	}
	return logs
}
