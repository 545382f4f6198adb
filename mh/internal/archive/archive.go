// Package archive saves and restores the state of a sampler through one
// function per type, which lists the same variables for both directions.
package archive

import (
	"encoding"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"reflect"

	"github.com/ergodic/ergodic/internal/cacheline"
)

// ErrLayout means that other variables were saved than are now to be restored.
var ErrLayout = errors.New("the state has another layout")

// Archive writes or reads a sequence of values and keeps the first error. Each
// value follows a hash of its type's layout, so that any change to a saved type
// is noticed, even one that gob would let pass.
type Archive struct {
	enc     *gob.Encoder
	dec     *gob.Decoder
	layouts map[reflect.Type]uint32
	err     error
}

// Saver returns an Archive whose Visit writes to w.
func Saver(w io.Writer) *Archive {
	return &Archive{enc: gob.NewEncoder(w), layouts: map[reflect.Type]uint32{}}
}

// Loader returns an Archive whose Visit reads what a Saver wrote.
func Loader(r io.Reader) *Archive {
	return &Archive{dec: gob.NewDecoder(r), layouts: map[reflect.Type]uint32{}}
}

// Loading tells whether Visit overwrites its arguments.
func (a *Archive) Loading() bool { return a.dec != nil }

// Err returns the first error of any Visit.
func (a *Archive) Err() error { return a.err }

// Close ends the sequence and returns the first error, which is ErrLayout if
// values remain to be restored.
func (a *Archive) Close() error {
	a.Visit(&struct{ End bool }{})
	return a.err
}

// Visit saves or restores the variables that the pointers point to. Structs
// keep their exported fields alone, and slices are restored to new memory, in
// which those of floats have cache lines of their own.
func (a *Archive) Visit(pointers ...any) {
	for _, p := range pointers {
		if a.err != nil {
			return
		}
		v := reflect.ValueOf(p).Elem()
		layout := a.layoutOf(v.Type())
		if !a.Loading() {
			a.err = errors.Join(a.enc.Encode(layout), a.enc.Encode(p))
			continue
		}
		if saved := uint32(0); a.dec.Decode(&saved) != nil || saved != layout {
			a.err = ErrLayout
			return
		}
		v.SetZero() // gob leaves zero fields out
		a.err = a.dec.Decode(p)
		pad(v)
	}
}

func (a *Archive) layoutOf(t reflect.Type) uint32 {
	if _, ok := a.layouts[t]; !ok {
		hash := fnv.New32a()
		describe(hash, t, map[reflect.Type]bool{})
		a.layouts[t] = hash.Sum32()
	}
	return a.layouts[t]
}

func describe(w io.Writer, t reflect.Type, seen map[reflect.Type]bool) {
	fmt.Fprint(w, t.Kind(), t.Name(), "(")
	defer fmt.Fprint(w, ")")
	if seen[t] || reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.BinaryMarshaler]()) {
		return
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Struct:
		for f := range t.Fields() {
			if f.IsExported() {
				fmt.Fprint(w, f.Name)
				describe(w, f.Type, seen)
			}
		}
	case reflect.Array:
		fmt.Fprint(w, t.Len())
		fallthrough
	case reflect.Slice, reflect.Pointer, reflect.Map:
		describe(w, t.Elem(), seen)
	}
}

// pad moves every slice of floats in v to cache lines of its own.
func pad(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		pad(v.Elem())
	case reflect.Struct:
		for f, field := range v.Fields() {
			if f.IsExported() {
				pad(field)
			}
		}
	case reflect.Slice, reflect.Array:
		if floats, ok := v.Interface().([]float64); !ok {
			for i := range v.Len() {
				pad(v.Index(i))
			}
		} else if len(floats) > 0 {
			v.Set(reflect.ValueOf(append(cacheline.Floats(len(floats))[:0], floats...)))
		}
	}
}
