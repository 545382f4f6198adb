package markov_test

import (
	"errors"
	"reflect"
	"testing"

	"github.com/ergodic/ergodic/markov"
)

// inPlace is a user's chain that overwrites its state.
type inPlace[S any] struct {
	state S
	step  func(*S) error
}

func (c *inPlace[S]) State() S    { return c.state }
func (c *inPlace[S]) Step() error { return c.step(&c.state) }

func checkKept[S any](t *testing.T, c markov.Chain[S], want ...S) {
	t.Helper()
	var got []S
	for s, err := range markov.States(c) {
		if err != nil {
			t.Fatal(err)
		}
		if got = append(got, s); len(got) == len(want) {
			break
		}
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("kept %v, want %v", got, want)
	}
}

type counter struct{ n *int }

func (c counter) Clone() counter { return counter{new(*c.n)} }

type snapshots struct{ inPlace[*int] }

func (c *snapshots) Snapshot() *int { return new(*c.state) }

func TestStatesAreSafeToKeep(t *testing.T) {
	checkKept(t, &inPlace[int]{0, func(s *int) error { *s++; return nil }}, 0, 1, 2)
	checkKept(t, &inPlace[[]float64]{[]float64{0}, func(s *[]float64) error { (*s)[0]++; return nil }},
		[]float64{0}, []float64{1}, []float64{2})
	type lattice struct {
		rows  [1][][]int
		tally map[string][]int
	}
	at := func(n int) lattice { return lattice{[1][][]int{{{n}}}, map[string][]int{"up": {n}}} }
	checkKept(t, &inPlace[lattice]{at(0), func(s *lattice) error { s.rows[0][0][0]++; s.tally["up"][0]++; return nil }},
		at(0), at(1), at(2))
	checkKept(t, &inPlace[counter]{counter{new(0)}, func(s *counter) error { *s.n++; return nil }},
		counter{new(0)}, counter{new(1)})
	checkKept(t, &snapshots{inPlace[*int]{new(0), func(s **int) error { **s++; return nil }}}, new(0), new(1))
}

func lastError[S any](c markov.Chain[S]) (states int, last error) {
	for _, err := range markov.States(c) {
		if last = err; err == nil {
			states++
		}
	}
	return states, last
}

func TestStatesErrors(t *testing.T) {
	broken := errors.New("broken")
	if n, err := lastError(&inPlace[int]{0, func(*int) error { return broken }}); n != 1 || !errors.Is(err, broken) {
		t.Errorf("failed step: %d states, %v", n, err)
	}
	if n, err := lastError(&inPlace[[]*int]{}); n != 0 || !errors.Is(err, markov.ErrCopy) {
		t.Errorf("pointers: %d states, %v", n, err)
	}
	type tree struct{ Children []tree }
	if n, err := lastError(&inPlace[tree]{}); n != 0 || !errors.Is(err, markov.ErrCopy) {
		t.Errorf("recursive type: %d states, %v", n, err)
	}
}
