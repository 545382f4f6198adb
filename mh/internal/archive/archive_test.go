package archive

import (
	"bytes"
	"errors"
	"reflect"
	"testing"
	"unsafe"
)

func saved(t *testing.T, pointers ...any) *Archive {
	var b bytes.Buffer
	a := Saver(&b)
	if a.Visit(pointers...); a.Close() != nil {
		t.Fatal(a.Err())
	}
	return Loader(&b)
}

type state struct {
	Rows  [][]float64
	Count int
}

func TestRestoresToCacheLinesOfTheirOwn(t *testing.T) {
	want, got := state{Rows: [][]float64{{1}, {2, 3}, {4}}}, state{Count: 7}
	a := saved(t, &want)
	if a.Visit(&got); a.Close() != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %v and %v", got, a.Err())
	}
	for _, row := range got.Rows {
		if uintptr(unsafe.Pointer(&row[0]))%64 != 0 {
			t.Errorf("%v does not start a cache line", row)
		}
	}
}

func TestNoticesAnotherLayout(t *testing.T) {
	old, n := &state{}, 0
	type state struct { // gob alone would take it
		Rows        [][]float64
		Count, More int
	}
	for i, pointers := range [][]any{{&state{}, &n}, {old}, {old, &n, &n}, {&n, old}} {
		a := saved(t, old, &n)
		if a.Visit(pointers...); !errors.Is(a.Close(), ErrLayout) {
			t.Errorf("case %d: got %v", i, a.Err())
		}
	}
}
