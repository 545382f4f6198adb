package markov

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
)

// ErrCopy means that the states of a chain cannot be copied for keeping.
var ErrCopy = errors.New("markov: cannot copy the state")

// Snapshotter is a [Chain] that copies its own state for [States].
type Snapshotter[S any] interface {
	// Snapshot returns the current state in a form that no Step changes.
	Snapshot() S
}

// snapshotFunc returns a func that copies the current state of c.
func snapshotFunc[S any](c Chain[S]) (func() S, error) {
	type cloner interface{ Clone() S }
	if s, ok := c.(Snapshotter[S]); ok {
		return s.Snapshot, nil
	}
	t := reflect.TypeFor[S]()
	if t.Implements(reflect.TypeFor[cloner]()) {
		return func() S { return any(c.State()).(cloner).Clone() }, nil
	}
	if v, ok := any(c).(Chain[[]float64]); ok { // the samplers' states, without reflection
		return any(func() []float64 { return slices.Clone(v.State()) }).(func() S), nil
	}
	detach, err := detacher(t, nil)
	if err != nil {
		return nil, fmt.Errorf("%w: %v %v; give it a method Clone() %[2]v, or the chain a method Snapshot() %[2]v", ErrCopy, t, err)
	}
	if detach == nil {
		return c.State, nil
	}
	return func() S {
		s := c.State()
		detach(reflect.ValueOf(&s).Elem())
		return s
	}, nil
}

// detacher returns a func that replaces every slice and map inside an
// addressable value of type t by a copy, or nil if t holds none. Pointers are
// refused: only the user knows whether one is the state or refers to a constant.
func detacher(t reflect.Type, enclosing []reflect.Type) (func(reflect.Value), error) {
	if slices.Contains(enclosing, t) {
		return nil, fmt.Errorf("holds the recursive type %v", t)
	}
	enclosing = append(enclosing, t)
	switch t.Kind() {
	case reflect.Pointer, reflect.UnsafePointer, reflect.Interface, reflect.Func, reflect.Chan:
		return nil, fmt.Errorf("may share memory through %v", t)
	case reflect.Struct:
		return structDetacher(t, enclosing)
	case reflect.Array, reflect.Slice, reflect.Map:
		elem, err := detacher(t.Elem(), enclosing)
		if err != nil || elem == nil && t.Kind() == reflect.Array {
			return nil, err
		}
		if t.Kind() == reflect.Map {
			return func(v reflect.Value) { detachMap(v, elem) }, nil
		}
		return func(v reflect.Value) { detachList(v, elem) }, nil
	}
	return nil, nil
}

func structDetacher(t reflect.Type, enclosing []reflect.Type) (func(reflect.Value), error) {
	var fields []func(reflect.Value)
	for i := range t.NumField() {
		detach, err := detacher(t.Field(i).Type, enclosing)
		if err != nil {
			return nil, err
		}
		if detach != nil {
			fields = append(fields, func(v reflect.Value) {
				f := v.Field(i) // NewAt makes unexported fields settable
				detach(reflect.NewAt(f.Type(), f.Addr().UnsafePointer()).Elem())
			})
		}
	}
	if fields == nil {
		return nil, nil
	}
	return func(v reflect.Value) {
		for _, detach := range fields {
			detach(v)
		}
	}, nil
}

func detachList(v reflect.Value, elem func(reflect.Value)) {
	if v.Kind() == reflect.Slice && !v.IsNil() {
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
	}
	for i := 0; elem != nil && i < v.Len(); i++ {
		elem(v.Index(i))
	}
}

func detachMap(v reflect.Value, elem func(reflect.Value)) {
	if v.IsNil() {
		return
	}
	fresh := reflect.MakeMapWithSize(v.Type(), v.Len())
	value := reflect.New(v.Type().Elem()).Elem()
	for k, e := range v.Seq2() {
		value.Set(e)
		if elem != nil {
			elem(value)
		}
		fresh.SetMapIndex(k, value)
	}
	v.Set(fresh)
}
