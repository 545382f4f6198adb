package mh

import "reflect"

// cloneOf returns a chain's own copy of a Target or Proposal, and whether v
// makes copies. Its Clone method may return the interface T or v's own type.
func cloneOf[T any](v T) (clone T, ok bool) {
	if c, ok := any(v).(interface{ Clone() T }); ok {
		clone = c.Clone()
		checkNotInherited[T](reflect.TypeOf(v), reflect.TypeOf(clone))
		return clone, true
	}
	method := reflect.ValueOf(v).MethodByName("Clone")
	if !method.IsValid() || method.Type().NumIn() != 0 || method.Type().NumOut() != 1 || method.Type().Out(0) != reflect.TypeOf(v) {
		return v, false
	}
	return method.Call(nil)[0].Interface().(T), true
}

// checkNotInherited aborts if a struct has its Clone method from an embedded
// field. The copy would lack the struct's own methods, and so be another density.
func checkNotInherited[T any](original, clone reflect.Type) {
	outer := pointee(original)
	if clone == nil || pointee(clone) == outer || outer.Kind() != reflect.Struct {
		return
	}
	cloner := reflect.TypeFor[interface{ Clone() T }]()
	for field := range outer.Fields() {
		if field.Anonymous && (field.Type.Implements(cloner) || reflect.PointerTo(field.Type).Implements(cloner)) {
			abort(errorf(ErrConfig, "%v embeds %v and its Clone returns a %v, so the chains would bypass its own methods; "+
				"give it a Clone method that returns its own type, or give the field a name", original, field.Type, clone))
		}
	}
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}
