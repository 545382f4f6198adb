package chainio

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/ergodic/ergodic/diag"
)

// textRoot returns the root name for the text chains of a path.
func textRoot(path string) (string, error) {
	ext := extension(path)
	if singleFileWriters[ext] != nil {
		return "", fmt.Errorf("%w: %s: chains are streamed as text, so leave out the extension; Write makes %s files of finished draws", diag.ErrInvalid, path, ext)
	}
	if slices.Contains(otherFormats, ext) {
		return "", fmt.Errorf("%w: %s: the format %s is not written; use .csv, .nc, .npy, or no extension for text chains", diag.ErrInvalid, path, ext)
	}
	if ext == ".txt" {
		path = path[:len(path)-len(ext)]
	}
	if _, base := filepath.Split(path); strings.Trim(base, ".") == "" {
		return "", fmt.Errorf("%w: %q is a folder; add a root name, as in %s", diag.ErrInvalid, path, filepath.Join(path, "run"))
	}
	return path, nil
}

func chainPath(root string, chain int) string { return fmt.Sprintf("%s_%d.txt", root, chain+1) }

// textFiles returns the files of the run that is stored under a root.
func textFiles(root string) ([]string, error) {
	files, _, err := numberedFiles(root, ".txt")
	if files == nil && described(root) && exists(root+".txt") {
		files = []string{root + ".txt"}
	}
	for _, suffix := range []string{namesSuffix, rangesSuffix, propertiesSuffix} {
		if exists(root + suffix) {
			files = append(files, root+suffix)
		}
	}
	return files, err
}

// textColumns gives each column a name that GetDist accepts.
func textColumns(params []diag.Param, stats []string, factors bool) []textColumn {
	var columns []textColumn
	for _, p := range params {
		columns = append(columns, textColumn{Param: p})
	}
	for _, key := range stats {
		columns = append(columns, textColumn{Param: diag.Param{Name: statColumn(key), Derived: true}, stat: key})
	}
	if factors {
		for _, role := range []string{repeatsRole, weightsRole} {
			columns = append(columns, textColumn{Param: diag.Param{Name: role + "__", Derived: true}, role: role})
		}
	}
	taken := map[string]bool{}
	for _, asItIs := range []bool{true, false} { // a name that needs no change is never displaced
		for i := range columns {
			c := &columns[i]
			key := strings.Map(func(r rune) rune {
				if !unicode.IsGraphic(r) || unicode.IsSpace(r) || strings.ContainsRune("*?#\"`;", r) {
					return '_'
				}
				return r
			}, c.Name)
			if c.key != "" || asItIs && key != c.Name {
				continue
			}
			for taken[key] {
				key += "_"
			}
			c.key, taken[key] = key, true
		}
	}
	return columns
}

func sidecarOutputs(root string, columns []textColumn) []output {
	names, ranges := formatSidecars(columns)
	return []output{fixedOutput(root+namesSuffix, names), fixedOutput(root+rangesSuffix, ranges)}
}

func fixedOutput(path string, text []byte) output {
	return output{path, func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	}}
}

// chainPreamble returns the comments that start a chain file.
func chainPreamble(columns []textColumn, own chainComment) []byte {
	text := []byte("# " + tagged(own) + "\n# weight minuslogpost")
	for _, c := range columns {
		text = append(append(text, ' '), c.key...)
	}
	return append(text, '\n')
}

// appendRow formats a row of a text chain.
func appendRow(dst []byte, weight, logProb float64, groups ...[]float64) []byte {
	dst = appendNumber(append(appendNumber(dst, weight), ' '), -logProb)
	for _, values := range groups {
		for _, v := range values {
			dst = appendNumber(append(dst, ' '), v)
		}
	}
	return append(dst, '\n')
}

// textOutputs lists the chains from the last to the first, so that a set that a
// crash has cut short is seen to lack chain 1.
func textOutputs(root string, d *diag.Draws) []output {
	has := surveyChains(d)
	columns := textColumns(d.Params(), has.stats, has.repeats && has.weights)
	outputs := sidecarOutputs(root, columns)
	for k := d.NumChains() - 1; k >= 0; k-- {
		outputs = append(outputs, output{chainPath(root, k), func(w io.Writer) error {
			return writeTextChain(w, d.Chain(k), columns, has)
		}})
	}
	return outputs
}

func writeTextChain(dst io.Writer, c diag.Chain, columns []textColumn, has contents) error {
	w := bufio.NewWriterSize(dst, bufferSize)
	w.Write(chainPreamble(columns, chainComment{Importance: has.weights, NoLogProb: c.LogProb == nil, Ensemble: c.Ensemble, Unordered: c.Unordered}))
	sources := append(slices.Clip(c.Values), statColumns(c, has.stats)...)
	var (
		values []float64
		line   []byte
	)
	for row := range c.Values[0] {
		values = values[:0]
		for _, column := range sources {
			values = append(values, column[row])
		}
		weight, logProb := float64(repeatsAt(c, row)), 0.0
		if has.repeats && has.weights {
			values = append(values, weight, c.Weights[row])
		}
		if has.weights {
			weight *= c.Weights[row]
		}
		if c.LogProb != nil {
			logProb = c.LogProb[row]
		}
		line = appendRow(line[:0], weight, logProb, values)
		w.Write(line) // a failure is kept for Flush
	}
	return w.Flush()
}
