package main

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ergodic/ergodic/markov"
)

// The chains here are those of peers/markov/chains.py, entry for entry.

// splitMix returns output k of SplitMix64 seeded with 0, modulo m.
func splitMix(k, m int) int {
	z := uint64(k+1) * 0x9E3779B97F4A7C15
	z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
	z = (z ^ z>>27) * 0x94D049BB133111EB
	return int((z ^ z>>31) % uint64(m))
}

func denseChain(n int) (*markov.Matrix, error) {
	p := mat.NewDense(n, n, nil)
	for i := range n {
		row := p.RawRowView(i)
		for j := range row {
			row[j] = float64(1 + splitMix(i*n+j, 1000))
		}
		floats.Scale(1/floats.Sum(row), row)
	}
	return markov.New(p)
}

func atomChain(int) (*markov.Matrix, error) {
	return markov.New(mat.NewDense(3, 3, []float64{0.9, 0, 0.1, 0.002, 0.998, 0, 0.2, 0.01, 0.79}))
}

// chainOfMoves builds a sparse chain with the given number of moves per state.
func chainOfMoves(n, perState int, moves func(i int, move func(to int, p float64))) (*markov.Matrix, error) {
	entries := make([]markov.Entry, 0, n*perState)
	for i := range n {
		moves(i, func(to int, p float64) { entries = append(entries, markov.Entry{From: i, To: to, P: p}) })
	}
	return markov.NewSparse(n, entries)
}

func birthDeathChain(n int) (*markov.Matrix, error) {
	return chainOfMoves(n, 3, func(i int, move func(int, float64)) {
		move(min(i+1, n-1), 0.4)
		move(max(i-1, 0), 0.40001)
		move(i, 0.19999)
	})
}

// birthDeathError is the largest relative error of a law of birthDeathChain.
func birthDeathError(_ *markov.Matrix, pi []float64) (worst float64) {
	up, down := 0.4, 0.40001 // as float64, not as exact constants
	rate := math.Log1p((down - up) / up)
	first := math.Expm1(-rate) / math.Expm1(-rate*float64(len(pi)))
	for i, p := range pi {
		worst = max(worst, math.Abs(p/(first*math.Exp(-rate*float64(i)))-1))
	}
	return worst
}

// batchChain is a queue that gains one or loses two, and so is not reversible.
func batchChain(n int) (*markov.Matrix, error) {
	return chainOfMoves(n, 3, func(i int, move func(int, float64)) {
		move(min(i+1, n-1), 0.5)
		move(max(i-2, 0), 0.25001)
		move(i, 0.24999)
	})
}

// gridChain drifts round the centre of a square of the given side.
func gridChain(side int) (*markov.Matrix, error) {
	return chainOfMoves(side*side, 4, func(i int, move func(int, float64)) {
		r, c := i/side, i%side
		x, y := (float64(c)+0.5)/float64(side)-0.5, (float64(r)+0.5)/float64(side)-0.5
		move(r*side+min(c+1, side-1), (1-y)/4)
		move(r*side+max(c-1, 0), (1+y)/4)
		move(min(r+1, side-1)*side+c, (1+x)/4)
		move(max(r-1, 0)*side+c, (1-x)/4)
	})
}

// gridError is the largest relative difference between states of gridChain
// that a quarter turn maps to each other.
func gridError(_ *markov.Matrix, pi []float64) (worst float64) {
	side := int(math.Sqrt(float64(len(pi))))
	for i, p := range pi {
		worst = max(worst, math.Abs(p/pi[i%side*side+side-1-i/side]-1))
	}
	return worst
}

func randomChain(n int) (*markov.Matrix, error) {
	return chainOfMoves(n, 10, func(i int, move func(int, float64)) {
		move((i+1)%n, 1.0/55)
		for k := 1; k < 10; k++ {
			move(splitMix(10*i+k, n), float64(k+1)/55)
		}
	})
}

// randomError is the largest relative change of a law of randomChain over 60
// steps, each of which cuts its error to under a half.
func randomError(m *markov.Matrix, pi []float64) (worst float64) {
	later, err := m.LawAfter(context.Background(), pi, 60)
	if err != nil {
		return math.NaN()
	}
	for i, p := range pi {
		worst = max(worst, math.Abs(p/later[i]-1))
	}
	return worst
}

// blocksChain has classes of 1000 states, of which every tenth is closed.
func blocksChain(n int) (*markov.Matrix, error) {
	const size = 1000
	return chainOfMoves(n, 3, func(i int, move func(int, float64)) {
		block, onward := i/size, i/size+1
		if block%10 == 9 {
			onward = block
		}
		move(block*size+(i+1)%size, 0.5)
		move(block*size+splitMix(2*i, size), 0.25)
		move(onward*size+splitMix(2*i+1, size), 0.25)
	})
}
