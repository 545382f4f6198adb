package diag

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/ergodic/ergodic/internal/text"
)

var summaryHeader = []string{"", "mean", "sd", "5%", "50%", "95%", "MCSE", "bulk ESS", "tail ESS", "R-hat"}

// cells returns the row's numbers as text.
func (r Row) cells() []string {
	if r.SD == 0 {
		return []string{Format(r.Mean, 0), "0", "", "", "", "", "", "", "constant"}
	}
	// Where a heavy tail inflates the sd, the quantiles still deserve their digits.
	scale := func(gap float64) float64 {
		if gap > 0 && !(gap >= r.SD) {
			return gap
		}
		return r.SD
	}
	below, above := scale(r.Median-r.Q5), scale(r.Q95-r.Median)
	return []string{
		Format(r.Mean, r.SD), Format(r.SD, r.SD),
		Format(r.Q5, below), Format(r.Median, min(below, above)), Format(r.Q95, above),
		Format(r.MCSE, r.MCSE), fixed(math.Floor(r.BulkESS), 0), fixed(math.Floor(r.TailESS), 0), fixed(r.RHat, 3),
	}
}

// grid returns the header and the rows, with each name as name writes it.
func (s Summary) grid(name func(Row) string) [][]string {
	grid := [][]string{append([]string(nil), summaryHeader...)}
	for _, r := range s {
		grid = append(grid, append([]string{name(r)}, r.cells()...))
	}
	return grid
}

// String returns the table as aligned text. Each value is given to the second
// digit of the parameter's standard deviation.
func (s Summary) String() string {
	return strings.Join(text.Align(s.grid(func(r Row) string { return r.Name }), "  "), "\n")
}

var markdownEscaper = strings.NewReplacer(`\`, `\\`, "|", `\|`, "*", `\*`, "_", `\_`, "`", "\\`",
	"[", `\[`, "]", `\]`, "<", `\<`, ">", `\>`, "&", `\&`, "$", `\$`, "~", `\~`)

// Markdown returns the table in GitHub's Markdown.
func (s Summary) Markdown() string {
	lines := text.Align(s.grid(func(r Row) string { return markdownEscaper.Replace(r.Name) }), " | ")
	var b strings.Builder
	for i, line := range lines {
		fmt.Fprintf(&b, "| %s |\n", line)
		if i == 0 {
			fmt.Fprintf(&b, "|:--%s|\n", strings.Repeat("|--:", len(summaryHeader)-1))
		}
	}
	return b.String()
}

var latexEscaper = strings.NewReplacer(`\`, `\textbackslash{}`, "{", `\{`, "}", `\}`, "_", `\_`, "%", `\%`,
	"&", `\&`, "#", `\#`, "$", `\$`, "^", `\textasciicircum{}`, "~", `\textasciitilde{}`,
	"<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`, "[", "{[}", "]", "{]}", "*", "{*}")

// LaTeX returns the table as a tabular environment that needs no package. A
// parameter's label is set as mathematics; without one, its name is set as text.
func (s Summary) LaTeX() string {
	grid := s.grid(func(r Row) string {
		if r.Label != "" {
			return "$" + text.OneLine(r.Label) + "$"
		}
		return latexEscaper.Replace(text.OneLine(r.Name))
	})
	for _, row := range grid {
		for j := 1; j < len(row); j++ {
			row[j] = latexCell(row[j])
		}
	}
	lines := text.Align(grid, " & ")
	var b strings.Builder
	fmt.Fprintf(&b, "\\begin{tabular}{l%s}\n\\hline\n%s \\\\\n\\hline\n", strings.Repeat("r", len(summaryHeader)-1), lines[0])
	for _, line := range lines[1:] {
		fmt.Fprintf(&b, "%s \\\\\n", line)
	}
	return b.String() + "\\hline\n\\end{tabular}\n"
}

// latexCell sets a finite number as mathematics and anything else as text.
func latexCell(cell string) string {
	if x, err := strconv.ParseFloat(cell, 64); err != nil || !isFinite(x) {
		return latexEscaper.Replace(cell)
	}
	mantissa, power, _ := strings.Cut(cell, "e")
	if n, err := strconv.Atoi(power); err == nil {
		return fmt.Sprintf(`$%s\times10^{%d}$`, mantissa, n)
	}
	return "$" + cell + "$"
}
