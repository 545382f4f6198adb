package expr

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"strconv"
	"strings"

	"github.com/ergodic/ergodic/fit/expr/internal/engine"
)

// ErrInvalid is wrapped by every error about an expression or a distribution.
var ErrInvalid = errors.New("expr: invalid expression")

// failf returns an Expr that carries an error.
func failf(format string, args ...any) Expr {
	err := fmt.Errorf("%w%s: %s", ErrInvalid, caller(), fmt.Sprintf(format, args...))
	return Expr{&engine.Node{Op: engine.Invalid, Label: &engine.Label{Err: err}}}
}

// caller returns " at file:line" for the innermost call from outside this
// package and package fit.
func caller() string {
	_, file, _, _ := runtime.Caller(0)
	here := path.Dir(file)
	pcs := make([]uintptr, 64)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(1, pcs)])
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		if dir := path.Dir(f.File); dir != here && dir != path.Dir(here) || strings.HasSuffix(f.File, "_test.go") {
			return fmt.Sprintf(" at %s:%d", path.Base(f.File), f.Line)
		}
	}
	return ""
}

func isNil(x any) bool {
	v := reflect.ValueOf(x)
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}

// String returns the name of e, or the outermost part of its formula.
func (e Expr) String() string {
	if e.Err() != nil {
		return "invalid"
	}
	return formula(e.node, 3)
}

var signs = map[engine.Op]string{engine.Add: " + ", engine.Sub: " - ", engine.Mul: " * ", engine.Div: " / "}

func formula(n *engine.Node, depth int) string {
	switch {
	case n.Label != nil:
		return n.Label.Name
	case n.Op == engine.Const && n.Len == 0:
		return strconv.FormatFloat(n.Value, 'g', 6, 64)
	case n.Op == engine.Const && n.Len > 3:
		return fmt.Sprintf("[%.4g %.4g ...]", n.Aux.Data[0], n.Aux.Data[1])
	case n.Op == engine.Const:
		return fmt.Sprintf("%.4g", n.Aux.Data)
	case n.Op == engine.Input && n.Len == 0:
		return fmt.Sprintf("Param(%d)", n.Offset)
	case n.Op == engine.Input:
		return fmt.Sprintf("Params(%d, %d)", n.Offset, n.Len)
	case depth == 0:
		return "..."
	}
	var args []string
	for k, a := range n.Args {
		if k == 3 {
			args = append(args, "...")
			break
		}
		args = append(args, formula(a, depth-1))
	}
	if sign, ok := signs[n.Op]; ok {
		return "(" + strings.Join(args, sign) + ")"
	}
	return n.Op.String() + "(" + strings.Join(args, ", ") + ")"
}

// extent describes the shape of e.
func (e Expr) extent() string {
	if e.Len() == 0 {
		return fmt.Sprintf("%v is a scalar", e)
	}
	return fmt.Sprintf("%v has %d elements, counted from 0", e, e.Len())
}
