package chainio_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio/npy"
	"pgregory.net/rapid"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/diag/chainio"
	"github.com/ergodic/ergodic/internal/proptest"
)

var awkwardNames = []string{"a b", "a_b", "m[1,2]", "a,b", `say "x"`, "=1+1", "-x", "@x", "'=x", "x*", "x?", "#x", "θ", " x ", "a;b", "a\tb",
	"1", "nan", ".chain", "chain", "lp__", "energy__", "weight", "minuslogpost", "repeats__", "[", "```"}

func anyDraws(t *rapid.T, array bool) *diag.Draws {
	name := rapid.OneOf(rapid.SampledFrom(awkwardNames), rapid.StringMatching(`[ -~]{1,6}`))
	var params []diag.Param
	for _, name := range rapid.SliceOfNDistinct(name, 1, 5, rapid.ID).Draw(t, "names") {
		p := rapid.SampledFrom([]diag.Param{{}, {Hi: math.Inf(1), Derived: true}, {Lo: -math.Pi, Hi: math.Pi, Periodic: true}}).Draw(t, "kind")
		p.Name, p.Label = name, rapid.SampledFrom([]string{"", `\Omega_b h^2`, `n!\!#`, "two\nlines"}).Draw(t, "label")
		params = append(params, p)
	}
	value := rapid.OneOf(rapid.Float64(), rapid.Map(rapid.Uint64(), math.Float64frombits),
		rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 5e-324, 1.234}))
	has := rapid.SliceOfN(rapid.Bool(), 5, 5).Draw(t, "parts")
	chains := make([]diag.Chain, rapid.IntRange(1, 3).Draw(t, "chains"))
	for k := range chains {
		c, rows := &chains[k], 3
		if !array {
			rows = rapid.IntRange(1, 5).Draw(t, "rows")
		}
		column := rapid.SliceOfN(value, rows, rows)
		for range params {
			c.Values = append(c.Values, column.Draw(t, "values"))
		}
		if has[0] {
			c.LogProb = column.Draw(t, "logProb")
		}
		if has[1] {
			c.Stats = map[string][]float64{"energy": column.Draw(t, "energy"), "tree_depth": column.Draw(t, "depth")}
		}
		if has[2] {
			c.Repeats = []int{2, 1, 3, 0, 1}[:rows]
		}
		if has[3] && !array {
			c.Weights = rapid.SliceOfN(rapid.OneOf(rapid.Just(2.0), rapid.Float64Range(1e-9, 9)), rows, rows).Draw(t, "weights")
		}
		if has[4] && !array {
			c.Ensemble, c.Unordered = k, true
		}
	}
	return newDraws(t, params, chains...)
}

func TestRoundTrip(t *testing.T) {
	for _, ext := range []string{"", ".csv", ".npy"} {
		path := filepath.Join(t.TempDir(), "new folder", "run"+ext)
		proptest.Check(t, func(t *rapid.T) {
			d := anyDraws(t, ext == ".npy")
			check(t, chainio.Replace(path, d))
			got := load(t, path).Draws
			if got.NumChains() != d.NumChains() || got.NumParams() != d.NumParams() ||
				ext == "" && !slices.Equal(got.Params(), d.Params()) || ext == ".csv" && !slices.Equal(got.Names(), d.Names()) {
				t.Fatalf("%s: %d chains of %+v", ext, got.NumChains(), got.Params())
			}
			for i := range d.NumParams() {
				if !slices.EqualFunc(got.Param(i), d.Param(i), sameBits) {
					t.Fatalf("%s: got %v, want %v", ext, got.Param(i), d.Param(i))
				}
			}
			for k := range d.NumChains() {
				g, w := got.Chain(k), d.Chain(k)
				ok := g.Ensemble == w.Ensemble && g.Unordered == w.Unordered
				if ext == "" || ext == ".csv" && w.Repeats == nil {
					ok = ok && sameBits(g.LogProb, w.LogProb) && maps.EqualFunc(g.Stats, w.Stats, sameBits) && slices.EqualFunc(g.Weights, w.Weights, near)
				}
				if !ok || ext == "" && !(slices.Equal(g.Repeats, w.Repeats) && sameBits(g.Weights, w.Weights)) {
					t.Fatalf("%s: got %+v, want %+v", ext, g, w)
				}
			}
		})
	}
}

// These files are as the first release wrote them, and every later one reads them.
func TestStoredTextChain(t *testing.T) {
	d := load(t, folder(t,
		"r.paramnames", "my_x\t\\xi\t#ergodic {\"name\":\"my x\"}\nenergy__*\t\t#ergodic {\"stat\":\"energy\"}\n"+
			"repeats__*\t\t#ergodic {\"role\":\"repeats\"}\nweights__*\t\t#ergodic {\"role\":\"weights\"}\n",
		"r.ranges", "my_x\t0\tN\n",
		"r_1.txt", "# ergodic {\"importance\":true,\"no_logprob\":true,\"ensemble\":2}\n# weight minuslogpost my_x energy__ repeats__ weights__\n1.5 -0 7 8 3 0.5\n")).Draws
	c := d.Chain(0)
	if d.Params()[0] != (diag.Param{Name: "my x", Label: `\xi`, Hi: math.Inf(1)}) || c.Values[0][0] != 7 || c.Stats["energy"][0] != 8 ||
		c.Repeats[0] != 3 || c.Weights[0] != 0.5 || c.LogProb != nil || c.Ensemble != 2 {
		t.Errorf("got %+v, %+v", d.Params(), c)
	}
}

func constantChains(t *testing.T, names []string, lengths ...int) *diag.Draws {
	var chains []diag.Chain
	for _, n := range lengths {
		chains = append(chains, diag.Chain{Values: slices.Repeat([][]float64{make([]float64, n)}, len(names))})
	}
	return newDraws(t, diag.Named(names...), chains...)
}

func TestCSVHeaderHoldsNoFormula(t *testing.T) {
	dir := t.TempDir()
	check(t, chainio.Write(filepath.Join(dir, "d.csv"), constantChains(t, awkwardNames, 1)))
	records, err := csv.NewReader(strings.NewReader(snapshot(t, dir)["d.csv"])).ReadAll()
	check(t, err)
	for i, cell := range records[0][3:] {
		if strings.IndexAny(cell, "=+-@") == 0 || cell != awkwardNames[i] && cell != "'"+awkwardNames[i] {
			t.Errorf("%q was written as %q", awkwardNames[i], cell)
		}
	}
}

func TestWriteKeepsWhatIsThere(t *testing.T) {
	dir := folder(t, "stray_9.txt", "1 2 3\n", "run_5.txt", "1 2 3\n", "run_5.paramnames", "z\n")
	names := []string{"run", "run.csv", "run.npy", "run.nc"}
	for _, name := range names {
		check(t, chainio.Write(filepath.Join(dir, name), constantChains(t, []string{"a"}, 4, 4, 4)))
	}
	before := snapshot(t, dir)
	for _, name := range append(names, "run.txt", "stray") {
		if err := chainio.Write(filepath.Join(dir, name), constantChains(t, []string{"b"}, 2)); !errors.Is(err, fs.ErrExist) {
			t.Errorf("%s: %v", name, err)
		}
	}
	weighted := newDraws(t, diag.Named("a"), diag.Chain{Values: [][]float64{{1}}, Weights: []float64{0.5}})
	for _, refused := range []struct {
		name  string
		draws *diag.Draws
		cause string
	}{
		{"run.npy", constantChains(t, []string{"a"}, 2, 3), "one length"},
		{"run.nc", weighted, "ignore importance weights"},
		{"run.nc", constantChains(t, []string{"a/b"}, 2), "slash"},
		{"run.nc", constantChains(t, []string{"draw"}, 2), "axis"},
		{"run.csv", constantChains(t, []string{"a\nb"}, 2), "line break"},
		{"run.json", weighted, "is not written"},
		{"run", constantChains(t, []string{"a"}, 1, 1, 1, 1, 1), "another run"},
		{"run", nil, "no draws"},
	} {
		if err := chainio.Replace(filepath.Join(dir, refused.name), refused.draws); err == nil || !strings.Contains(err.Error(), refused.cause) {
			t.Errorf("%s: got %v, want %s", refused.name, err, refused.cause)
		}
	}
	if after := snapshot(t, dir); !maps.Equal(before, after) {
		t.Errorf("failed writes changed the folder to %q", slices.Sorted(maps.Keys(after)))
	}
	check(t, chainio.Replace(filepath.Join(dir, "run"), constantChains(t, []string{"b"}, 2)))
	if run := load(t, filepath.Join(dir, "run")); len(run.Files) != 1 || snapshot(t, dir)["run_5.txt"] == "" {
		t.Errorf("after Replace the run has %q", run.Files)
	}
}

func TestStream(t *testing.T) {
	dir := t.TempDir()
	stream := chainio.Stream{Root: filepath.Join(dir, "run"), Params: diag.Named("a"), Stats: []string{"energy"}, ID: "seed 1"}
	add := func(a *chainio.Appender, from, to int) {
		for i := from; i < to; i++ {
			check(t, a.Append([]float64{float64(i)}, -1, 2, []float64{7}))
		}
	}
	check(t, stream.Vacant())
	if err := (chainio.Stream{Root: stream.Root + ".csv"}).Vacant(); !errors.Is(err, diag.ErrInvalid) || len(snapshot(t, dir)) > 0 {
		t.Errorf("a root that ends in .csv: %v", err)
	}
	opened := make(chan error)
	for k := range 8 {
		go func() {
			a, err := stream.Open(k, chainio.Position{})
			if err == nil {
				err = a.Close()
			}
			opened <- err
		}()
	}
	for range 8 {
		check(t, <-opened)
	}
	if _, err := chainio.Read(stream.Root); !errors.Is(err, chainio.ErrNoDraws) {
		t.Errorf("before the first draw: %v", err)
	}

	if err := stream.Vacant(); !errors.Is(err, fs.ErrExist) {
		t.Errorf("a root in use: %v", err)
	}

	a, err := stream.Open(1, chainio.Position{})
	check(t, err)
	add(a, 0, 3)
	saved, err := a.Sync()
	check(t, err)
	add(a, 100, 20_000)
	if n := load(t, stream.Root).Draws.Len(); n <= 6 || saved.Draws != 6 {
		t.Errorf("%d draws are visible, %d were saved", n, saved.Draws)
	}
	check(t, a.Close())
	if err := a.Append([]float64{1}, 0, 1, []float64{7}); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}

	before := snapshot(t, dir)
	otherID, otherParams, wrongSum, tooFar := stream, stream, saved, saved
	otherID.ID, otherParams.Params = "seed 2", diag.Named("b")
	wrongSum.Checksum++
	tooFar.Bytes += 1 << 30
	for i, c := range []struct {
		stream chainio.Stream
		chain  int
		from   chainio.Position
		want   error
	}{
		{stream, 1, chainio.Position{}, fs.ErrExist},
		{otherID, 0, chainio.Position{}, fs.ErrExist},
		{otherID, 9, chainio.Position{}, fs.ErrExist},
		{otherParams, 9, chainio.Position{}, fs.ErrExist},
		{otherID, 1, saved, chainio.ErrFormat},
		{stream, 1, wrongSum, chainio.ErrFormat},
		{stream, 1, tooFar, chainio.ErrFormat},
		{stream, 9, saved, fs.ErrNotExist},
	} {
		if _, err := c.stream.Open(c.chain, c.from); !errors.Is(err, c.want) || !maps.Equal(before, snapshot(t, dir)) {
			t.Errorf("case %d: got %v, want %v and no change", i, err, c.want)
		}
	}

	a, err = stream.Open(1, saved)
	check(t, err)
	add(a, 3, 5)
	check(t, a.Close())
	if got := fmt.Sprint(load(t, stream.Root).Draws.Chain(0)); !strings.HasPrefix(got, "{[[0 1 2 3 4]] [-1 -1 -1 -1 -1] [2 2 2 2 2] [] map[energy:[7 7 7 7 7]]") {
		t.Errorf("after resuming: %s", got)
	}
}

func TestOnlyFigureBuildsPlottingCode(t *testing.T) {
	list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "../../...")
	list.Stderr = os.Stderr
	out, err := list.Output()
	check(t, err)
	checked := 0
	for line := range strings.Lines(string(out)) {
		path, deps, _ := strings.Cut(line, " ")
		if strings.Contains(path, "/diag/figure") || strings.Contains(path, "/examples/") || strings.Contains(path, "/internal/bench") {
			continue
		}
		if checked++; strings.Contains(deps, "gonum.org/v1/plot") {
			t.Errorf("%s depends on gonum/plot", path)
		}
	}
	if checked < 3 {
		t.Errorf("only %d packages were listed", checked)
	}
}

func TestLargeNumPyArray(t *testing.T) {
	const chains, draws, params = 3, 15_000, 7 // more than one job reads, cut in the middle of a row
	all := make([]diag.Chain, chains)
	for k := range all {
		for i := range params {
			column := make([]float64, draws)
			for row := range column {
				column[row] = float64((k*draws+row)*params + i)
			}
			all[k].Values = append(all[k].Values, column)
		}
	}
	path := filepath.Join(t.TempDir(), "x.npy")
	check(t, chainio.Write(path, newDraws(t, diag.Named(strings.Split("abcdefg", "")...), all...)))
	file, err := os.ReadFile(path)
	check(t, err)
	var flat []float64
	check(t, npy.Read(bytes.NewReader(file), &flat))
	if len(flat) != chains*draws*params || !slices.IsSorted(flat) {
		t.Errorf("npyio finds %d values, or finds them out of order", len(flat))
	}
	for k, d := 0, load(t, path).Draws; k < chains; k++ {
		if !slices.EqualFunc(d.Chain(k).Values, all[k].Values, sameBits) {
			t.Errorf("chain %d differs", k)
		}
	}
	check(t, os.WriteFile(path, file[:len(file)-1], 0o666))
	if _, err := chainio.Read(path); !errors.Is(err, chainio.ErrFormat) {
		t.Errorf("a file that lacks its last byte: %v", err)
	}
}

// Arrays are turned a block at a time, and blocks end inside rows and chains.
func TestArraysLargerThanABlock(t *testing.T) {
	for _, shape := range [][3]int{{3, 30_011, 7}, {2, 70_001, 1}, {2, 11, 40_003}} {
		names, chains := make([]string, shape[2]), make([]diag.Chain, shape[0])
		for i := range names {
			names[i] = fmt.Sprintf("x[%d]", i+1)
			for k := range chains {
				column := make([]float64, shape[1])
				for row := range column {
					column[row] = float64((k*shape[1]+row)*shape[2] + i)
				}
				chains[k].Values = append(chains[k].Values, column)
			}
		}
		d, err := diag.New(diag.Named(names...), chains...)
		if err != nil {
			t.Fatal(err)
		}
		path := filepath.Join(t.TempDir(), "x.npy")
		if err := chainio.Write(path, d); err != nil {
			t.Fatal(err)
		}
		back, err := chainio.Read(path)
		if err != nil {
			t.Fatal(err)
		}
		for k, c := range chains {
			if !slices.EqualFunc(back.Chain(k).Values, c.Values, slices.Equal) {
				t.Errorf("shape %v: chain %d came back changed", shape, k)
			}
		}
	}
}
