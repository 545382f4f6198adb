// Package archive saves and restores the state of a sampler through one
// function per type, which lists the same variables for both directions.
package archive

import (
	"encoding/gob"
	"io"
	"reflect"
)

// Archive writes or reads a sequence of values and keeps the first error.
type Archive struct {
	enc *gob.Encoder
	dec *gob.Decoder
	err error
}

// Saver returns an Archive whose Visit writes to w.
func Saver(w io.Writer) *Archive { return &Archive{enc: gob.NewEncoder(w)} }

// Loader returns an Archive whose Visit reads what a Saver wrote.
func Loader(r io.Reader) *Archive { return &Archive{dec: gob.NewDecoder(r)} }

// Loading tells whether Visit overwrites its arguments.
func (a *Archive) Loading() bool { return a.dec != nil }

// Err returns the first error of any Visit.
func (a *Archive) Err() error { return a.err }

// Visit saves or restores the variables that the pointers point to. Structs
// keep their exported fields alone, and slices are restored to new memory.
func (a *Archive) Visit(pointers ...any) {
	for _, p := range pointers {
		if a.err != nil {
			return
		}
		if a.Loading() {
			reflect.ValueOf(p).Elem().SetZero() // gob leaves zero fields out
			a.err = a.dec.Decode(p)
		} else {
			a.err = a.enc.Encode(p)
		}
	}
}
