package checkpoint

import (
	"fmt"
	"reflect"
)

// Plain returns a value in a form that JSON can hold: structs become maps of
// their exported fields, and floats become Numbers.
func Plain(value any) any {
	switch v := reflect.Indirect(reflect.ValueOf(value)); v.Kind() {
	case reflect.Invalid:
		return nil
	case reflect.Float64:
		return Number(v.Float())
	case reflect.Slice, reflect.Array:
		var items []any
		for i := range v.Len() {
			items = append(items, Plain(v.Index(i).Interface()))
		}
		return items
	case reflect.Struct:
		fields := map[string]any{}
		for f, value := range v.Fields() {
			if f.IsExported() {
				fields[f.Name] = Plain(value.Interface())
			}
		}
		return fields
	}
	return value
}

// Unplain sets what pointer points to from a result of Plain that has been
// through JSON. It leaves alone the fields that are absent or of another kind.
func Unplain(pointer, plain any) { unplain(reflect.ValueOf(pointer).Elem(), plain) }

func unplain(v reflect.Value, plain any) {
	if plain == nil {
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		unplain(v.Elem(), plain)
	case reflect.Float64:
		var n Number
		if n.UnmarshalText(fmt.Append(nil, plain)) == nil {
			v.SetFloat(float64(n))
		}
	case reflect.Slice, reflect.Array:
		items, _ := plain.([]any)
		if v.Kind() == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		}
		for i := range min(v.Len(), len(items)) {
			unplain(v.Index(i), items[i])
		}
	case reflect.Struct:
		fields, _ := plain.(map[string]any)
		for f, field := range v.Fields() {
			if f.IsExported() {
				unplain(field, fields[f.Name])
			}
		}
	default:
		if from := reflect.ValueOf(plain); from.CanConvert(v.Type()) {
			v.Set(from.Convert(v.Type()))
		}
	}
}
