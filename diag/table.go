package diag

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Format writes x to the decimal place of the second digit of its uncertainty:
// 2.19703 with 0.0123 is "2.197". Very large and small numbers get an exponent.
// Without a positive, finite uncertainty, x keeps up to six digits.
func Format(x, uncertainty float64) string {
	if !isFinite(x) || !isFinite(uncertainty) || uncertainty <= 0 {
		return strconv.FormatFloat(x, 'g', 6, 64)
	}
	place := exponent(uncertainty, 1) - 1
	size := max(math.Abs(x), uncertainty)
	lead := exponent(size, 16)
	place = max(place, lead-16)
	if lead >= -4 && (lead < 6 || place <= 0) {
		if place > 0 {
			x = math.Round(x/math.Pow10(place)) * math.Pow10(place)
		}
		return fixed(x, max(-place, 0))
	}
	if math.Abs(x) >= uncertainty {
		return strconv.FormatFloat(x, 'e', lead-place, 64)
	}
	// In two steps, because a power of ten may be subnormal.
	return fmt.Sprintf("%se%+03d", fixed(x/math.Pow10(lead/2)/math.Pow10(lead-lead/2), max(lead-place, 0)), lead)
}

// exponent returns the power of ten of x once it is rounded to 1 + decimals digits.
func exponent(x float64, decimals int) int {
	_, power, _ := strings.Cut(strconv.FormatFloat(x, 'e', decimals, 64), "e")
	n, _ := strconv.Atoi(power) // FormatFloat wrote it
	return n
}

// fixed writes x with the given decimals, and zero without a sign.
func fixed(x float64, decimals int) string {
	s := strconv.FormatFloat(x, 'f', decimals, 64)
	if strings.Trim(s, "-0.") == "" {
		return strings.TrimPrefix(s, "-")
	}
	return s
}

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

// align pads the first column on the right and the others on the left, and
// joins each row's cells.
func align(grid [][]string, separator string) []string {
	widths := make([]int, len(grid[0]))
	for _, row := range grid {
		for j, cell := range row {
			widths[j] = max(widths[j], utf8.RuneCountInString(cell))
		}
	}
	widths[0] = -widths[0]
	lines := make([]string, len(grid))
	for i, row := range grid {
		for j, cell := range row {
			row[j] = fmt.Sprintf("%*s", widths[j], cell)
		}
		lines[i] = strings.Join(row, separator)
	}
	return lines
}

// oneLine replaces control characters, which would break a table, by spaces.
func oneLine(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s)
}

// String returns the table as aligned text. Each value is given to the second
// digit of the parameter's standard deviation.
func (s Summary) String() string {
	return strings.Join(align(s.grid(func(r Row) string { return oneLine(r.Name) }), "  "), "\n")
}

var markdownEscaper = strings.NewReplacer(`\`, `\\`, "|", `\|`, "*", `\*`, "_", `\_`, "`", "\\`",
	"[", `\[`, "]", `\]`, "<", `\<`, ">", `\>`, "&", `\&`, "$", `\$`, "~", `\~`)

// Markdown returns the table in GitHub's Markdown.
func (s Summary) Markdown() string {
	lines := align(s.grid(func(r Row) string { return markdownEscaper.Replace(oneLine(r.Name)) }), " | ")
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
			return "$" + oneLine(r.Label) + "$"
		}
		return latexEscaper.Replace(oneLine(r.Name))
	})
	for _, row := range grid {
		for j := 1; j < len(row); j++ {
			row[j] = latexCell(row[j])
		}
	}
	lines := align(grid, " & ")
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

// MarshalJSON writes the row with the column names of R's posterior package.
// JSON has no NaN or infinity, so these become null.
func (r Row) MarshalJSON() ([]byte, error) { return json.Marshal(r.toJSON()) }

// UnmarshalJSON reads what MarshalJSON wrote, with null as NaN.
func (r *Row) UnmarshalJSON(data []byte) error {
	var j jsonRow
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	r.Name, r.Label = j.Name, j.Label
	for from, to := range j.fieldsOf(r) {
		if *to = math.NaN(); *from != nil {
			*to = **from
		}
	}
	return nil
}

type jsonRow struct {
	Name    string   `json:"variable"`
	Label   string   `json:"label,omitempty"`
	Mean    *float64 `json:"mean"`
	SD      *float64 `json:"sd"`
	Q5      *float64 `json:"q5"`
	Median  *float64 `json:"median"`
	Q95     *float64 `json:"q95"`
	MCSE    *float64 `json:"mcse_mean"`
	SDMCSE  *float64 `json:"mcse_sd"`
	RHat    *float64 `json:"rhat"`
	BulkESS *float64 `json:"ess_bulk"`
	TailESS *float64 `json:"ess_tail"`
}

// fieldsOf pairs each number of j with that of r.
func (j *jsonRow) fieldsOf(r *Row) map[**float64]*float64 {
	return map[**float64]*float64{
		&j.Mean: &r.Mean, &j.SD: &r.SD, &j.Q5: &r.Q5, &j.Median: &r.Median, &j.Q95: &r.Q95,
		&j.MCSE: &r.MCSE, &j.SDMCSE: &r.SDMCSE, &j.RHat: &r.RHat, &j.BulkESS: &r.BulkESS, &j.TailESS: &r.TailESS,
	}
}

func (r Row) toJSON() *jsonRow {
	j := &jsonRow{Name: r.Name, Label: r.Label}
	for to, from := range j.fieldsOf(&r) {
		if isFinite(*from) {
			*to = from
		}
	}
	return j
}
