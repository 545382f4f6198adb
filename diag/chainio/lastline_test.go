package chainio_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ergodic/ergodic/diag/chainio"
)

// printed returns the rows of a chain of one parameter, and their values.
func printed(rows int, start, format string) (lines []string, values []float64) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range rows {
		cell := fmt.Sprintf(format, 3*rng.NormFloat64())
		v, _ := strconv.ParseFloat(strings.TrimSpace(cell), 64)
		lines, values = append(lines, start+cell+"\n"), append(values, v)
	}
	return lines, values
}

func readAs(t *testing.T, path, text string) ([]float64, error) {
	check(t, os.WriteFile(path, []byte(text), 0o666))
	d, err := chainio.Read(path)
	if err != nil {
		return nil, err
	}
	return d.Chain(0).Values[0], nil
}

func TestFixedFormatCutAtAnyByte(t *testing.T) {
	path := filepath.Join(folder(t, "c.paramnames", "a\n"), "c_1.txt")
	for _, format := range []string{"%16.7E", "%.6e", "%.4f", "%15.8g"} {
		lines, values := printed(40, "1  2.5 ", format)
		text, last := strings.Join(lines, ""), lines[39]
		for n := len(text) - len(last); n <= len(text); n++ {
			want := values[:39]
			if n >= len(text)-1 {
				want = values
			}
			if got, err := readAs(t, path, text[:n]); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s, %d bytes short: %d draws, %v", format, len(text)-n, len(got), err)
			}
		}
	}
}

func TestFreeFormatCutByABuffer(t *testing.T) {
	path := filepath.Join(folder(t, "c.paramnames", "a\n"), "c_1.txt")
	lines, values := printed(300, "1 2.5 ", "%v")
	for shift := range 30 {
		text := ("#" + strings.Repeat("-", shift) + "\n" + strings.Join(lines, ""))[:4096]
		if got, err := readAs(t, path, text); err != nil || !slices.Equal(got, values[:strings.Count(text, "\n")-1]) {
			t.Errorf("%q: %d draws, %v", text[4070:], len(got), err)
		}
	}
}

func TestStanCutAtAnyByte(t *testing.T) {
	path, text := filepath.Join(t.TempDir(), "s_1.csv"), fmt.Sprintf(stanFile, "true")
	for n := range len(text) + 1 {
		want := []float64{1.25, 2.25}[:strings.Count(text[:n], ".25\n")]
		got, err := readAs(t, path, text[:n])
		if len(want) == 0 && !errors.Is(err, chainio.ErrNoDraws) || len(want) > 0 && (err != nil || !slices.Equal(got, want)) {
			t.Errorf("%q: got %v and %v, want %v", text[:n], got, err, want)
		}
	}
}

func TestNoLastLineEnd(t *testing.T) {
	dir := folder(t, "c.paramnames", "a\n")
	fixed, _ := printed(30, "1,", "%.4f")
	for _, c := range []struct {
		file, text string
		want       []float64 // nil: an error
	}{
		{"c_1.txt", "1 0 1.5\n1 0 2.25\n1 0 3.5", []float64{1.5, 2.25, 3.5}},
		{"c_1.txt", "1 0 1.25\r\n1 0 3.5\r", []float64{1.25, 3.5}},
		{"c_1.txt", "1 0 1.25\n1 0 3.5 ", []float64{1.25, 3.5}},
		{"c_1.txt", "1 0 1.25\n# the end", []float64{1.25}},
		{"c_1.txt", "1 0 1.25\n1 0 2e-05", []float64{1.25, 2e-5}},
		{"c_1.txt", "1 0 1.25\n1 0 3.5", nil},
		{"c_1.txt", "1 0 1.25\n1 0 125", nil},
		{"c_1.txt", "1 0 1.25\n1 0 2e-0", nil},
		{"c_1.txt", "1 0 0.0002\n1 0 1.5e-05\n1 0 1.2345", nil},
		{"c_1.txt", "1 0 1.25", nil},
		{"d.csv", "chain,a\n1,1.25\n1,3", []float64{1.25, 3}},
		{"d.csv", "chain,a\n" + strings.Join(fixed, "") + "1,0.12", nil},
	} {
		got, err := readAs(t, filepath.Join(dir, c.file), c.text)
		if !slices.Equal(got, c.want) || c.want == nil && !(errors.Is(err, chainio.ErrFormat) && strings.Contains(err.Error(), "end the line")) {
			t.Errorf("%q: got %v, %v", c.text, got, err)
		}
	}
}
