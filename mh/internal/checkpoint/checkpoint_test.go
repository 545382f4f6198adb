package checkpoint

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/proptest"
)

// runAt returns two chains after so many draws, whose values tell their place.
func runAt(draws, halvings, state int) *Run {
	r := &Run{
		Settings: &Settings{Params: Params([]diag.Param{{Name: "a", Hi: math.Inf(1)}}), Chains: 2, Seed: math.MaxUint64},
		Layout:   Layout{Walkers: 1, Stats: []string{"s"}}, Stride: 1, Halvings: halvings, State: bytes.Repeat([]byte{byte(draws)}, state),
	}
	for k := range 2 {
		c := Chain{Point: []Number{1e-310}, LogProb: Number(math.Inf(-1)), Draws: draws + k, Rows: RowsOf(draws+k, halvings), Columns: make([][]float64, 3)}
		for j := range c.Columns {
			for i := range c.Rows {
				c.Columns[j] = append(c.Columns[j], float64(i<<halvings)+float64(3*k+j)/8)
			}
		}
		c.Queue = slices.Repeat([]float64{-1, math.NaN(), 2}, draws%3)
		r.Chains = append(r.Chains, c)
	}
	return r
}

// content is all of a run but how it was split into saves.
func content(r *Run) string {
	s := fmt.Sprint(*r.Settings, r.Layout, r.Halvings, len(r.State), r.State[:min(len(r.State), 9)])
	for _, c := range r.Chains {
		s += fmt.Sprint(c.Point, c.LogProb, c.Draws, slices.Concat(c.Columns...), c.Queue)
	}
	return s
}

type fataler interface{ Fatal(...any) }

func check(t fataler, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

// history returns a file of four saves, the content of each, and where each ends.
func history(t testing.TB) (file []byte, contents []string, ends []int) {
	path := filepath.Join(t.TempDir(), "run")
	w, _, err := Open(path)
	check(t, err)
	defer w.Close()
	for _, draws := range []int{0, 4, 5, 9} {
		check(t, w.Save(runAt(draws, 0, 10)))
		contents, ends = append(contents, content(runAt(draws, 0, 10))), append(ends, int(w.end))
	}
	file, err = os.ReadFile(path)
	check(t, err)
	return file, contents, ends
}

func decodeBytes(b []byte) (*Run, int64, error) {
	return decode(io.NewSectionReader(bytes.NewReader(b), 0, int64(len(b))))
}

func TestEveryTruncation(t *testing.T) {
	file, contents, ends := history(t)
	for length := range len(file) + 1 {
		whole, _ := slices.BinarySearch(ends, length+1)
		// After a power cut, a file may have its length but not its last bytes.
		zeroed := append(slices.Clone(file[:length]), make([]byte, ends[min(whole, len(ends)-1)]-length)...)
		for _, b := range [][]byte{file[:length], zeroed} {
			switch run, end, err := decodeBytes(b); {
			case len(b) > length && bytes.HasPrefix(file, b): // those bytes were zeros
			case whole == 0 && err == nil:
				t.Fatalf("%d bytes were not refused", length)
			case whole > 0 && (err != nil || content(run) != contents[whole-1] || int(end) != ends[whole-1]):
				t.Fatalf("%d bytes of %d did not give save %d: %v", length, len(b), whole-1, err)
			}
		}
	}
}

func TestEveryFlippedByte(t *testing.T) {
	file, contents, ends := history(t)
	for at := range file {
		for _, mask := range []byte{1 << (at % 8), 0xff} {
			file[at] ^= mask
			run, _, err := decodeBytes(file)
			file[at] ^= mask
			if inLast := at >= ends[2]; inLast && (err != nil || content(run) != contents[2]) || !inLast && err == nil {
				t.Fatalf("bits %#x of byte %d: got %v", mask, at, err)
			}
		}
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	file, _, _ := history(t)
	copy(file, header(version+1))
	if _, _, err := decodeBytes(file); err == nil || !strings.Contains(err.Error(), "use a newer release") {
		t.Errorf("got %v", err)
	}
}

func TestSavesReadBack(t *testing.T) {
	proptest.Check(t, func(rt *rapid.T) {
		path := filepath.Join(t.TempDir(), "run")
		draws, halvings, last := 0, 0, ""
		for range rapid.IntRange(1, 3).Draw(rt, "processes") {
			w, found, err := Open(path)
			if check(rt, err); found != nil && content(found) != last || found == nil && last != "" {
				rt.Fatalf("the last save is lost")
			}
			for range rapid.IntRange(0, 3).Draw(rt, "saves") {
				draws += rapid.IntRange(0, 50).Draw(rt, "draws")
				halvings += rapid.IntRange(0, 4).Draw(rt, "halve") / 4
				run := runAt(draws, halvings, rapid.SampledFrom([]int{0, 7, slack}).Draw(rt, "state"))
				check(rt, w.Save(run))
				last = content(run)
			}
			w.Close()
		}
	})
}

func TestSavingWritesTheNewDrawsAlone(t *testing.T) {
	const saves, each, state = 100, 200, 50_000
	w, _, err := Open(filepath.Join(t.TempDir(), "run"))
	check(t, err)
	defer w.Close()
	written, draws := int64(0), int64(saves*each*2*3*8)
	var before os.FileInfo
	for i := range saves {
		check(t, w.Save(runAt(each*(i+1), 0, state)))
		after, err := os.Stat(w.path)
		check(t, err)
		if written += after.Size(); os.SameFile(before, after) {
			written -= before.Size()
		}
		if before = after; after.Size() > 2*(draws+2*state)+slack {
			t.Fatalf("the file has grown to %d bytes", after.Size())
		}
	}
	if needed := draws + saves*state; written > 2*needed {
		t.Errorf("%d bytes were written for %d", written, needed)
	}
	run, err := Read(w.path)
	if check(t, err); content(run) != content(runAt(saves*each, 0, state)) {
		t.Error("the run has changed")
	}
}

func TestPlainSurvivesJSON(t *testing.T) {
	type part struct {
		Values [2]float64
		Count  int
	}
	type figures struct {
		Evidence float64
		Name     string
		Parts    []part
		Absent   *part
	}
	want := &figures{math.Inf(-1), "x", []part{{[2]float64{0.1, 1e300}, 3}}, nil}
	text, err := json.Marshal(Plain(want))
	check(t, err)
	var plain any
	var got *figures
	check(t, json.Unmarshal(text, &plain))
	if Unplain(&got, plain); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v from %s", got, text)
	}
}

// FuzzRead also puts right checksums around its input, to get past them.
func FuzzRead(f *testing.F) {
	file, _, ends := history(f)
	f.Add(file, []byte{})
	f.Add(file[:headerSize], file[headerSize+frameSize:ends[0]-sumSize])
	f.Add(file[:ends[1]], file[ends[1]+frameSize:ends[2]-sumSize])
	f.Fuzz(func(t *testing.T, start, body []byte) {
		file := slices.Concat(start, frame(int64(len(body))), sealed(slices.Clone(body)))
		for _, b := range [][]byte{start, file} {
			run, end, err := decodeBytes(b)
			if err != nil {
				continue
			}
			if d, err := run.Draws(); end > int64(len(b)) || err == nil && d != nil && 8*d.Len() > len(b) {
				t.Fatalf("more was read than the %d bytes hold", len(b))
			}
		}
	})
}
