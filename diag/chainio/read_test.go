package chainio_test

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/diag/chainio"
)

const threeRows = "2 1.5 0.1 10\n1 2.5 0.2 20\n3 3.5 0.4 40\n"

func textChain(t *testing.T, rows string) string {
	return filepath.Join(folder(t, "c.txt", rows, "c.paramnames", "a\nb*\n"), "c")
}

func TestQuirks(t *testing.T) {
	for name, q := range map[string]struct {
		text  string
		meanB float64
		note  string
	}{
		"D exponent":           {threeRows + "0.1D+01 4.5 0.5D+00 50\n", 30, ""},
		"exponent without E":   {threeRows + "0.1482320-104 4.5 0.5 50\n", 160.0 / 6, ""},
		"cut between columns":  {threeRows + "1 4.5 0.", 160.0 / 6, "last line"},
		"cut in an exponent":   {threeRows + "1 4.5 0.5 0.5000E+", 160.0 / 6, "last line"},
		"no last line end":     {threeRows + "1 4.5 0.5 50", 30, ""},
		"zeros after a crash":  {strings.Repeat(threeRows, 200) + "1 4\x00\x00\x00", 160.0 / 6, "last line"},
		"zero weight":          {threeRows + "0 4.5 0.5 50\n", 160.0 / 6, ""},
		"NaN":                  {threeRows + "1 4.5 NaN 50\n", 30, ""},
		"CRLF, blank, comment": {strings.ReplaceAll(threeRows+"\n# note\n1 4.5 0.5 50\n", "\n", "\r\n"), 30, ""},
		"one row":              {"2 1.5 0.1 10\n", 10, ""},
	} {
		run := load(t, textChain(t, q.text))
		if got := run.Draws.Mean(1); !near(got, q.meanB) || !noted(run, q.note) || math.IsNaN(run.Draws.Mean(0)) != (name == "NaN") {
			t.Errorf("%s: means %v and %v, notes %q", name, run.Draws.Mean(0), got, run.Notes)
		}
	}
	for text, want := range map[string]string{
		threeRows + "1 4.5 ******** 50\n":       `c.txt:4: column 3: "********" is Fortran's`,
		threeRows + "\n-1 4.5 0.5 50\n":         "c.txt:5: the weight is -1",
		threeRows + "1 4.5 0.\n1 4.5 0.5 50\n":  "c.txt:4: 3 cells, but line 1 has 4",
		"1 4.5 0.5\n":                           "c.txt:1: 3 columns, but",
		"#weight minuslogpost b a\n1 4.5 0 1\n": `c.txt:1: "a" is column 4 here`,
	} {
		if _, err := chainio.Read(textChain(t, text)); !errors.Is(err, chainio.ErrFormat) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

const stanFile = `# stan_version_major = 2
# method = sample (Default)
#     num_warmup = 3
#     save_warmup = %s
#     thin = 2
lp__,accept_stat__,divergent__,m.2.1
-9,1,0,100
-9,1,0,100
# Adaptation terminated
-1.5,1,0,1.25
-2.5,1,1,2.25
`

func TestStanWarmUp(t *testing.T) {
	for setting, draws := range map[string]int{"1": 2, "true": 2, "0 (Default)": 4, "false (Default)": 4} {
		d := load(t, folder(t, "out_1.csv", fmt.Sprintf(stanFile, setting))).Draws
		if c := d.Chain(0); d.Len() != draws || d.Names()[0] != "m[2,1]" || c.LogProb[draws-1] != -2.5 || c.Stats["divergent"][draws-1] != 1 {
			t.Errorf("save_warmup = %s: %q, %+v", setting, d.Names(), c)
		}
	}
}

func TestFindingFiles(t *testing.T) {
	dir := folder(t, "r.paramnames", "a\n", "r_10.txt", "1 0 10\n", "r_2.txt", "1 0 2\n", "r_1.txt", "1 0 1\n", "r_3.txt", "",
		"r_7.txt", "1 0 7\n", "r_7.paramnames", "other\n")
	for _, path := range []string{"r", "r.paramnames"} {
		run := load(t, filepath.Join(dir, path))
		if got := run.Draws.Param(0); !reflect.DeepEqual(got, [][]float64{{1}, {2}, {10}}) || !noted(run, "no chain 4") || !noted(run, "r_3.txt: left out") {
			t.Errorf("%s: got %v, notes %q", path, got, run.Notes)
		}
	}
	if d := load(t, filepath.Join(dir, "r_2.txt"), filepath.Join(dir, "r_1.txt")).Draws; d.NumChains() != 2 || d.Mean(0) != 1.5 {
		t.Errorf("two named files gave %v", d.Param(0))
	}
	if _, err := chainio.Load(chainio.Options{}, filepath.Join(dir, "r"), filepath.Join(dir, "r_7")); !errors.Is(err, chainio.ErrFormat) {
		t.Errorf("two runs joined: %v", err)
	}
	if _, err := chainio.Read(dir); err == nil || !strings.Contains(err.Error(), "2 runs") {
		t.Errorf("a folder of two runs: %v", err)
	}
	if _, err := chainio.Read(filepath.Join(dir, "q")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an absent run: %v", err)
	}
	if _, err := chainio.Read(folder(t, "bare.txt", threeRows)); err == nil || !strings.Contains(err.Error(), "bare.paramnames") {
		t.Errorf("columns without names: %v", err)
	}
}

func TestRepeatsAreNotImportanceWeights(t *testing.T) {
	whole, fractional := textChain(t, threeRows), textChain(t, threeRows+"0.5 1 1 1\n")
	if c := load(t, whole).Draws.Chain(0); !slices.Equal(c.Repeats, []int{2, 1, 3}) || c.Weights != nil || c.LogProb[0] != -1.5 {
		t.Errorf("whole weights: %+v", c)
	}
	if c := load(t, whole, fractional).Draws.Chain(0); c.Repeats != nil || !slices.Equal(c.Weights, []float64{2, 1, 3}) {
		t.Errorf("beside a chain with a fraction: %+v", c)
	}
	if run, err := chainio.Load(chainio.Options{Weights: chainio.Importance}, whole); err != nil || run.Draws.Len() != 3 {
		t.Errorf("declared importance: %v", err)
	}
	if _, err := chainio.Load(chainio.Options{Weights: chainio.Repeats}, fractional); !errors.Is(err, chainio.ErrFormat) {
		t.Errorf("half a repeat: %v", err)
	}
	check(t, os.WriteFile(whole+".properties.ini", []byte("Sampler = Nested # PolyChord\n"), 0o666))
	if c := load(t, whole).Draws.Chain(0); c.Weights == nil || !c.Unordered {
		t.Errorf("nested sampling: %+v", c)
	}
}

func TestCobaya(t *testing.T) {
	// Draws from a unit normal at temperature 4, whose sd is 2.
	rng := rand.New(rand.NewPCG(1, 1))
	const n = 20000
	text := []byte("#   weight minuslogpost x s phi chi2__a\n")
	for range n {
		x := 2 * rng.NormFloat64()
		text = fmt.Appendf(text, "1 %g %g 2 0 0\n", x*x/8, x)
	}
	d := load(t, folder(t, "c.1.txt", string(text), "c.updated.yaml", `
params:
  fixed: 3
  x: {prior: {dist: norm, loc: 0, scale: 9}, latex: \xi}
  s: {prior: {dist: halfnorm, loc: 1, scale: 2}}
  phi: {prior: [-1, 1e0], periodic: true}
sampler: {mcmc: {temperature: 4}}
`)).Draws
	want := []diag.Param{{Name: "x", Label: `\xi`}, {Name: "s", Lo: 1, Hi: math.Inf(1)}, {Name: "phi", Lo: -1, Hi: 1, Periodic: true},
		{Name: "chi2__a", Label: `\chi^2_\mathrm{a}`, Derived: true}}
	if !slices.Equal(d.Params(), want) {
		t.Errorf("got %+v", d.Params())
	}
	if sd := d.SD(0); math.Abs(sd-1) > 4.5/math.Sqrt(n) {
		t.Errorf("sd %v after cooling, want 1", sd)
	}
}

func TestCSV(t *testing.T) {
	want := [][]float64{{1, 2}, {3, 4, 5}}
	for _, text := range []string{
		"\"\",\"a\",\".chain\",\".iteration\",\".draw\"\n\"1\",1,1,1,1\n\"2\",2,1,2,2\n\"3\",3,2,1,3\n\"4\",4,2,2,4\n\"5\",5,2,3,5",
		"Chain;Draw;a\n1;2;5\n0;0;1\n1;0;3\n0;1;2\n1;1;4\n",
		"chain,a,remark\n0,1,ok\n0,2,\n1,3,\n1,4,ok\n1,5,ok\n",
		"chain a\n0 1\n1 3\n0 2\n1 4\n1 5\n",
	} {
		if d := load(t, folder(t, "d.csv", text)).Draws; d.NumParams() != 1 || !reflect.DeepEqual(d.Param(0), want) {
			t.Errorf("%q: %q %v", text, d.Names(), d.Param(0))
		}
	}
	if d := load(t, folder(t, "d.csv", "a,.log_weight\n1,-5000\n5,-4998.9013877113318\n9,-Inf\n")).Draws; !near(d.Mean(0), 4) {
		t.Errorf("the weighted mean is %v, want 4", d.Mean(0))
	}
	for text, want := range map[string]string{
		"a,.iteration\n1,1\n2,2\n3,1\n": "d.csv:4: iteration 1 of this chain is also on line 2",
		"a,chain\n1,A\n2,B\n":           "number the chains",
		"a,a\n1,2\n":                    "d.csv:1:",
		"a,.chain\n1,NA\n":              "d.csv:2: NaN is no number for a chain",
	} {
		if _, err := chainio.Read(folder(t, "d.csv", text)); !errors.Is(err, chainio.ErrFormat) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestReadingAllocatesLittleBeyondTheValues(t *testing.T) {
	const rows, width = 50_000, 22
	root := filepath.Join(folder(t, "c_1.txt", "#weight minuslogpost a b c d e f g h i j k l m n o p q r s t\n"+
		strings.Repeat("2"+strings.Repeat("  -0.1234567E+01", width-1)+"\n", rows)), "c")
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	load(t, root)
	runtime.ReadMemStats(&after)
	if ratio := float64(after.TotalAlloc-before.TotalAlloc) / (8 * rows * width); ratio > 1.5 {
		t.Errorf("allocated %.2f times the size of the values", ratio)
	}
}

func FuzzRead(f *testing.F) {
	path := filepath.Join(f.TempDir(), "seed.npy")
	check(f, chainio.Write(path, newDraws(f, diag.Named("a"), diag.Chain{Values: [][]float64{{1, 2}}})))
	array, err := os.ReadFile(path)
	check(f, err)
	f.Add(string(array), "", "", "")
	f.Add(threeRows, "a \\alpha #ergodic {\"stat\":\"s\"}\nb*\n", "a 0 N\nb 0 1 periodic\n", "")
	f.Add(fmt.Sprintf(stanFile, "1"), "", "", "")
	f.Add("#weight minuslogpost a\n1 2 3\n", "", "", "params: {a: {prior: [0, 1]}}\nsampler: {mcmc: {temperature: 2}}")
	f.Add(".chain,.iteration,a,.log_weight,e__\n2,1,3,0,1\n1,1,3,0,1\n", "", "", "")
	f.Fuzz(func(t *testing.T, chain, names, ranges, yaml string) {
		dir := folder(t, "c.txt", chain, "c.csv", chain, "c.npy", chain, "c.paramnames", names, "c.ranges", ranges, "c.updated.yaml", yaml)
		for _, name := range []string{"c.txt", "c.csv", "c.npy"} {
			d, err := chainio.Read(filepath.Join(dir, name))
			if err == nil && d.NumParams() == 0 || err != nil && !errors.Is(err, chainio.ErrFormat) && !errors.Is(err, chainio.ErrNoDraws) {
				t.Fatalf("%s: %v", name, err)
			}
		}
	})
}
