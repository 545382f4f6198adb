package expr

import (
	"sync/atomic"

	"github.com/ergodic/ergodic/fit/expr/internal/engine"
)

// A Scope marks the parameters of one model. Slots are only numbers, so without
// it a parameter of another model would read the wrong value in silence. Package
// fit gives each Model one.
type Scope struct{ id uint32 }

var scopes atomic.Uint32

// NewScope returns a Scope unlike any other.
func NewScope() Scope { return Scope{1 + scopes.Add(1)%(engine.ManyScopes-1)} }

// Mark returns a [Param] or [Params] as one of this Scope.
func (s Scope) Mark(param Expr) Expr {
	if param.Err() != nil {
		return param
	} else if param.node.Op != engine.Input {
		return failf("Mark: %v is not a parameter", param)
	}
	n := *param.node
	n.Scope = s.id
	return Expr{&n}
}

// Foreign reports whether e reads a parameter that another Scope has marked.
func (s Scope) Foreign(e Expr) bool {
	return e.Err() == nil && e.node.Scope != 0 && e.node.Scope != s.id
}
