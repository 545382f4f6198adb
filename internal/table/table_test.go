package table

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"
)

func columns(text string, names ...string) ([][]float64, error) {
	t, err := New("f", strings.NewReader(text), int64(len(text)), Options{Names: names, Finite: true})
	if err != nil {
		return nil, err
	}
	which := t.Named()
	if names != nil {
		which = make([]int, len(names))
	}
	for k, name := range names {
		if which[k], err = t.Index(name); err != nil {
			return nil, err
		}
	}
	return t.Columns(which)
}

func list(text string) ([]float64, error) {
	t, err := New("f", strings.NewReader(text), int64(len(text)), Options{Finite: true})
	if err != nil {
		return nil, err
	}
	return t.List()
}

var sameTable = map[string]string{
	"clean":            "a,b\n1.5,-2\n3,4e2\n",
	"no last line end": "a,b\n1.5,-2\n3,4e2",
	"Windows":          "\ufeffa,b\r\n1.5,-2\r\n3,4e2\r\n",
	"old Mac":          "a,b\r1.5,-2\r3,4e2\r",
	"semicolons":       "a;b\n1,5;-2\n3;4e2\n",
	"tabs":             "a\tb\n1,5\t-2\n3\t4e2\n",
	"aligned":          "  a    b\n 1.5 \t -2\n\t3   4e2  # note\n",
	"mixed tabs":       "a\t\tb\n1.5\t-2\n3 4e2\n",
	"comment header":   "# made today\n# a b\n1.5 -2\n3 4e2\n",
	"quoted":           `"a","b"` + "\n" + `"1.5","-2"` + "\n" + `"3", "400"` + "\n",
	"title":            "Run 12 of a,,\n,,\nA , B \n1.5,-2\n,,\n\n3,400,\n",
	"units":            "a,b\n(m),(1/s)\n1.5,−2\n+3,0.4D+03\n",
	"declared":         "sep=|\na|b\n1.5|-2\n3|400\n",
	"row labels":       `"","a","b"` + "\n" + `"x",1.5,-2` + "\n" + `"y",3,400` + "\n",
	"fenced":           "```csv\na,b\n1.5,-2\n3,400\n```\n",
}

func TestSavedForms(t *testing.T) {
	want := [][]float64{{1.5, 3}, {-2, 400}}
	for name, text := range sameTable {
		for _, names := range [][]string{{"a", "b"}, nil} {
			if got, err := columns(text, names...); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s, asking for %q: got %v, %v", name, names, got, err)
			}
		}
	}
	got, err := columns("name,kind,b,note,a\nCrab,\"x, \"\"y\"\"\",-2,,1.5\nMkn 421,,400,#1,3\n", "a", "b")
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("among text: got %v, %v", got, err)
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"a,b\n1,2\n3,x\n":           `f:3: column "b": "x" is not a number`,
		"a,b\nca. 1,2\n3,4\n":       `f:2: column "a": "ca. 1"`,
		"a,b\n1x,2x\n3,4\n":         `f:2: column "a": "1x"`,
		"a,b\n#DIV/0!,2\n3,4\n":     `f:2: column "a": "#DIV/0!"`,
		"a,b\n1,2\n\n#N/A,4\n":      `f:4: column "a": "#N/A"`,
		"a,b\n,2\n":                 `f:2: column "a": the cell is empty`,
		"a,b\n1,NaN\n":              `not a finite number`,
		"a,b\n1,1e999\n":            `"1e999" is not a number`,
		"a,b\n1,1_0\n":              `"1_0" is not a number`,
		"a,b\n1,2-100\n":            `"2-100" is not a number`,
		"a,b\n1,5,2,5\n":            `f:2: 4 cells, but the header on line 1 has 2; a comma`,
		"a b\n1 2\n3\n":             `f:3: 1 cells`,
		"a\tb\n1,234\t2\n":          `f:2: "1,234" may have`,
		"a;b\n1.234;2,5\n":          `f:2: "1.234" may have`,
		"a,b\n\"1,234\",2\n":        `f:2: "1,234" may have`,
		"a,c\n1,2\n":                `f:1: no column is named "b"`,
		"a,b,b\n1,2,3\n":            `2 columns are named "b"`,
		"n,a,b\nx,1,2\nTotal,1,2\n": `f:3: the row "Total"`,
		"n,a,b\n\"x\ny\",1,2\n":     `line break`,
		"1,2\n":                     `no header`,
		"PK\x03\x04\x00\x00":        `not a text file`,
		"a b\n1 *******\n1 2\n1 2":  `Fortran`,
	} {
		if _, err := columns(text, "a", "b"); !errors.Is(err, ErrFormat) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestList(t *testing.T) {
	for _, text := range []string{
		"  1.5   2  3", "1.5,2,3\n", "1,5;2;3", "1.5\t2\t3", "1.5\n2\n3", "t\n1.5\n2\n3\n", "t\n1,5\n2\n3\n", "t,\n1.5,\n2,\n3,\n",
		"decay time (us)\n1.5\n2\n3\n", "Run 7\n\nt\n1.5\n2\n3\n", "Decay times\n1.5 2 3\n", "t,remark\n1.5,ok\n2,ok\n3,\n",
		"t,remark\n1.5,\n2,run 2\n3,late\n",
		"# t in us\n1.5 2 3\n", ",t\n0,1.5\n1,2\n2,3\n",
	} {
		if got, err := list(text); err != nil || !reflect.DeepEqual(got, []float64{1.5, 2, 3}) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"":                "no numbers",
		"t\n":             "no numbers",
		"1 2\n3 4\n":      "2 columns",
		"a,b\n1,2\n":      "2 columns",
		"1,5\n2,5\n":      "decimal commas",
		"1.5x\n2\n":       "f:1:",
		"t\nca. 1.5\n2\n": "f:2:",
		"t\nn/a\n2\n":     "f:2:",
		"t,u\n1,x\n2,3\n": "f:2: column \"u\" has no number here, but has one on line 3",
		"1 2 x 4":         "f:1: value 3",
	} {
		if _, err := list(text); !errors.Is(err, ErrFormat) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestBlocksKeepOrderAndLineNumbers(t *testing.T) {
	defer func(size int64) { blockSize = size }(blockSize)
	blockSize = 50
	var b strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&b, "%d %d\n# comment\n", i, -i)
	}
	got, err := columns(b.String())
	if err != nil || len(got[0]) != 1000 {
		t.Fatal(len(got), err)
	}
	for i := range 1000 {
		if got[0][i] != float64(i) || got[1][i] != float64(-i) {
			t.Fatalf("row %d is %v %v", i, got[0][i], got[1][i])
		}
	}
	table, _ := New("f", strings.NewReader(b.String()), int64(b.Len()), Options{})
	if line := table.Line(700); line != 1401 {
		t.Errorf("row 700 is on line %d, want 1401", line)
	}
	if _, err := columns(b.String() + "1 x\n" + b.String() + "y 1\n"); err == nil || !strings.HasPrefix(err.Error(), "f:2001:") {
		t.Errorf("got %v, want the first error, on line 2001", err)
	}
}

func agreesWithStrconv(t *testing.T, s string) {
	got, end := scanFloat([]byte(s), 0)
	if end < 0 {
		return
	}
	if want, err := strconv.ParseFloat(s[:end], 64); err != nil || math.Float64bits(got) != math.Float64bits(want) {
		t.Fatalf("%q: got %v, strconv has %v, %v", s[:end], got, want, err)
	}
}

func TestScanFloatIsExact(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200_000 {
		v := rng.NormFloat64() * math.Pow10(rng.IntN(50)-25)
		s := strconv.FormatFloat(v, "eEfg"[rng.IntN(4)], rng.IntN(22)-1, 64)
		if _, end := scanFloat([]byte(s+" 12345678"), 0); end != len(s) {
			t.Fatalf("%q ends at %d", s, end)
		}
		agreesWithStrconv(t, s)
		agreesWithStrconv(t, s+" 12345678")
		// Halfway between two floats, and just either side of it.
		agreesWithStrconv(t, fmt.Sprintf("%d.%s", 1<<52+rng.Uint64N(1<<52), []string{"5", "499", "501"}[rng.IntN(3)]))
	}
}

func FuzzScanFloat(f *testing.F) {
	for _, s := range []string{"-0.1234567E+01 ", "9007199254740993", "1e23", ".5e-27", "0.00000000000000000000001"} {
		f.Add(s)
	}
	f.Fuzz(agreesWithStrconv)
}

func FuzzTable(f *testing.F) {
	for _, text := range sameTable {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, listErr := list(text)
		_, namedErr := columns(text, "a", "b")
		_, allErr := columns(text)
		for _, err := range []error{listErr, namedErr, allErr} {
			if err != nil && !errors.Is(err, ErrFormat) {
				t.Fatal(err)
			}
		}
	})
}
