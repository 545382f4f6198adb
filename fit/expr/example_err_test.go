package expr_test

import (
	"fmt"

	"github.com/ergodic/ergodic/fit/expr"
)

func ExampleExpr_Err() {
	beta := expr.Params(0, 4).Named("beta")
	fmt.Println(expr.Sum(beta.Mul([]float64{1, 2, 3})).Err())
	// Output: expr: invalid expression at example_err_test.go:11: Mul: beta has 4 elements but [1 2 3] has 3
}
