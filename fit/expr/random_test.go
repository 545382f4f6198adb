package expr_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/num/dual"
	"pgregory.net/rapid"

	"github.com/ergodic/ergodic/fit/expr"
	"github.com/ergodic/ergodic/internal/proptest"
)

// A twin is an expression with its elements worked out in dual numbers.
type twin struct {
	expr.Expr
	want []dual.Number
}

func (v twin) at(i int) dual.Number { return v.want[i%len(v.want)] }

// A generator builds random expressions of the parameters x, with their
// derivatives along direction.
type generator struct {
	*rand.Rand
	x, direction []float64
	n            int // the usual length of vectors
	pool         []twin
}

func newGenerator(t *rapid.T) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))}
	g.n = []int{1, 2, 5, 9, 23, 23, 1100}[g.IntN(7)]
	dim := []int{12, 40}[g.IntN(2)]
	g.x, g.direction = normals(dim, g.Uint64()), normals(dim, g.Uint64())
	g.pool = []twin{g.params(0, 0), g.params(1, 0), g.params(1, 9), g.data(0), g.data(g.n), g.index(g.params(0, dim), g.n)}
	return g
}

func tabulate(e expr.Expr, element func(i int) dual.Number) twin {
	v := twin{e, make([]dual.Number, max(e.Len(), 1))}
	for i := range v.want {
		v.want[i] = element(i)
	}
	return v
}

func (g *generator) params(slot, n int) twin {
	e := expr.Param(slot)
	if n > 0 {
		e = expr.Params(slot, n)
	}
	return tabulate(e, func(i int) dual.Number { return dual.Number{Real: g.x[slot+i], Emag: g.direction[slot+i]} })
}

func (g *generator) data(n int) twin {
	values := normals(max(n, 1), g.Uint64())
	if g.IntN(4) == 0 {
		values[0] = float64(g.IntN(3) - 1)
	}
	e := expr.Of(values)
	if n == 0 {
		e = expr.Of(values[0])
	}
	return tabulate(e, func(i int) dual.Number { return number(values[i]) })
}

func (g *generator) index(v twin, n int) twin {
	group := simulate(n, g.Uint64(), func(rng *rand.Rand) int { return rng.IntN(v.Len()) })
	if g.IntN(2) == 0 {
		slices.Sort(group)
	}
	return tabulate(v.Index(group), func(i int) dual.Number { return v.want[group[i]] })
}

func element(v twin, i int) twin { return twin{v.At(i), v.want[i : i+1]} }

// pick returns a twin of the pool with a length that is ok, more often a recent one.
func (g *generator) pick(ok func(n int) bool) twin {
	for {
		if v := g.pool[max(g.IntN(len(g.pool)), g.IntN(len(g.pool)))]; ok(v.Len()) {
			return v
		}
	}
}

func (g *generator) scalar() twin { return g.pick(func(n int) bool { return n == 0 }) }

func (g *generator) vector() twin { return g.pick(func(n int) bool { return n > 0 }) }

func (g *generator) like(v twin) twin {
	return g.pick(func(n int) bool { return n == 0 || n == v.Len() })
}

func (g *generator) operation() operation {
	if g.IntN(3) > 0 {
		return operations[g.IntN(6)]
	}
	return operations[g.IntN(len(operations))]
}

func (o operation) of(args ...twin) twin {
	var recorded []expr.Expr
	for _, a := range args[:o.arity] {
		recorded = append(recorded, a.Expr)
	}
	return tabulate(o.record(recorded), func(i int) dual.Number {
		var a []dual.Number
		for _, v := range args[:o.arity] {
			a = append(a, v.at(i))
		}
		return o.dual(a)
	})
}

func concatenate(parts ...twin) twin {
	var all twin
	var operands []expr.Operand
	for _, part := range parts {
		operands, all.want = append(operands, part), append(all.want, part.want...)
	}
	all.Expr = expr.Concat(operands...)
	return all
}

func total(n int, term func(i int) dual.Number) (s dual.Number) {
	for i := range n {
		s = dual.Add(s, term(i))
	}
	return s
}

func dot(v, w twin) twin {
	return twin{expr.Dot(v, w), []dual.Number{total(v.Len(), func(i int) dual.Number { return dual.Mul(v.at(i), w.at(i)) })}}
}

// next returns a new expression of those in the pool.
func (g *generator) next() twin {
	v := g.vector()
	switch g.IntN(30) {
	case 0, 1:
		return twin{expr.Sum(v), []dual.Number{total(v.Len(), v.at)}}
	case 2:
		return dot(v, g.like(v))
	case 3:
		return twin{expr.LogSumExp(v), []dual.Number{dual.Log(total(v.Len(), func(i int) dual.Number { return dual.Exp(v.at(i)) }))}}
	case 4:
		return element(v, g.IntN(v.Len()))
	case 5:
		i := g.IntN(v.Len())
		j := i + 1 + g.IntN(v.Len()-i)
		return twin{v.Slice(i, j), v.want[i:j]}
	case 6:
		return g.index(v, g.n)
	case 7:
		parts := []twin{g.like(v), v, g.scalar()}
		for v.Len() < 10 && g.IntN(10) > 0 {
			parts = append(parts, g.like(v))
		}
		return concatenate(parts...)
	case 8:
		rows := min(g.n, 1+20000/v.Len())
		a := mat.NewDense(rows, v.Len(), normals(rows*v.Len(), g.Uint64()))
		return tabulate(expr.MatVec(a, v), func(i int) dual.Number {
			return total(v.Len(), func(j int) dual.Number { return dual.Scale(a.At(i, j), v.at(j)) })
		})
	case 9:
		first, factor := g.scalar(), g.like(v)
		state := first.at(0)
		return tabulate(expr.Recur(first, small.record(factor.Expr), v), func(i int) dual.Number {
			if i > 0 {
				state = dual.Add(dual.Mul(small.dual(factor.at(i-1)), state), v.at(i-1))
			}
			return state
		})
	case 10:
		return g.data(v.Len())
	case 11, 12:
		return g.loop()
	}
	args := []twin{g.like(v), g.like(v), g.like(v)}
	if g.IntN(5) == 0 {
		args[1] = args[0]
	}
	return g.operation().of(args...)
}

// loop runs one random body on scalars several times, as a Go loop in a model
// does, and returns the sum or the vector of the results.
func (g *generator) loop() twin {
	body, turns := g.Uint64(), 6+g.IntN(20)
	v, shared, short := g.vector(), g.scalar(), g.params(1, 9)
	state := []twin{g.scalar(), g.scalar(), g.scalar()}
	sum, results := g.data(0), []twin(nil)
	for turn := range turns {
		same := generator{Rand: rand.New(rand.NewPCG(body, 0))}
		if body%4 == 0 && turn%3 == 0 { // a branch in the loop
			same.Uint64()
		}
		values := []twin{shared, g.data(0), element(v, turn%v.Len()), g.params(g.IntN(12), 0), dot(g.data(9), short)}
		values = append(values, state[:same.IntN(2)*(1+same.IntN(3))]...)
		pick := func() twin { return values[max(same.IntN(len(values)), same.IntN(len(values)))] }
		for range 1 + same.IntN(6) {
			values = append(values, same.operation().of(pick(), pick(), pick()))
		}
		result := values[len(values)-1]
		state, results = []twin{pick(), state[0], pick()}, append(results, result)
		if add := operations[same.IntN(2)]; same.IntN(2) == 0 {
			sum = add.of(sum, result)
		} else {
			sum = add.of(result, sum)
		}
		if slices.ContainsFunc(values, func(v twin) bool { return !tame(v) }) {
			return twin{sum.Expr, []dual.Number{number(math.NaN())}}
		}
	}
	if g.IntN(2) == 0 {
		return concatenate(results...)
	}
	return sum
}

// tame reports whether rounding errors in v stay small.
func tame(v twin) bool {
	return !slices.ContainsFunc(v.want, func(d dual.Number) bool { return !(math.Abs(d.Real) < 100 && math.Abs(d.Emag) < 1e3) })
}

// check compares every method of the outputs' Program with the dual numbers.
func (g *generator) check(t *rapid.T, outputs ...twin) {
	var operands []expr.Operand
	for _, v := range outputs {
		operands = append(operands, v)
	}
	dim, want := len(g.x), concatenate(outputs...)
	program, n := compile(t, dim, operands...), len(want.want)
	values, jacobian, grad, pulled := make([]float64, n), make([]float64, n*dim), make([]float64, dim), make([]float64, dim)
	weights := normals(n, 1)
	expect := func(what string, got, want float64) {
		if !near(got, want, 1e-7*math.Sqrt(float64(n))) {
			t.Fatalf("%s of %v = %v, want %v", what, outputs[0].Expr, got, want)
		}
	}
	for _, x := range [][]float64{g.direction, g.x} { // the first round must leave no trace
		program.Eval(values, x)
		program.Jacobian(jacobian, x)
		program.Pullback(pulled, x, weights)
		program.Value(x)
		program.Grad(grad, x)
	}
	for i, w := range want.want {
		expect("Eval", values[i], w.Real)
		expect("Jacobian", floats.Dot(jacobian[i*dim:][:dim], g.direction), w.Emag)
	}
	sum := total(n, want.at)
	expect("Value", program.Value(g.x), sum.Real)
	expect("the value from Grad", program.Grad(grad, g.x), sum.Real)
	expect("Grad", floats.Dot(grad, g.direction), sum.Emag)
	expect("Pullback", floats.Dot(pulled, g.direction), total(n, func(i int) dual.Number { return dual.Scale(weights[i], want.at(i)) }).Emag)
}

// Each operation meets each mix of scalars and vectors, constant or not.
func TestEveryOperation(t *testing.T) {
	for _, o := range operations {
		t.Run(o.name, func(t *testing.T) {
			proptest.Check(t, func(t *rapid.T) {
				g := newGenerator(t)
				like := g.data(min(g.n, 23))
				g.pool = append(g.pool, like, g.index(g.params(0, 12), like.Len()))
				v := o.of(g.like(like), g.like(like), g.like(like))
				if !tame(v) {
					t.Skip()
				}
				g.check(t, v)
			})
		})
	}
}

func TestRandomExpressions(t *testing.T) {
	rounds := 20
	if testing.Short() {
		rounds = 2
	}
	proptest.Check(t, func(t *rapid.T) {
		for range rounds {
			g := newGenerator(t)
			for range 1 + g.IntN(25) {
				if v := g.next(); tame(v) {
					g.pool = append(g.pool, v)
				}
			}
			g.check(t, g.pool[len(g.pool)-1-g.IntN(4):]...)
		}
	})
}

func TestRandomLoops(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		for range 20 {
			if g := newGenerator(t); g.n < 1000 {
				if v := g.loop(); tame(v) {
					g.check(t, v)
				}
			}
		}
	})
}
