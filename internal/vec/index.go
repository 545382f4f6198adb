package vec

//go:generate go run -C gen ./runs

// Gather sets dst[i] = x[index[i]].
func Gather(dst, x []float64, index []int) {
	n := len(dst) / 2
	d0, d1, i0, i1 := dst[:n], dst[n:][:n], index[:n], index[n:][:n]
	for i := range d0 {
		d0[i], d1[i] = x[i0[i]], x[i1[i]]
	}
	if 2*n < len(dst) {
		dst[2*n] = x[index[2*n]]
	}
}

// Scatter adds x[i] to dst[index[i]]. It works through four parts of x at once,
// so that additions to one element of dst seldom wait for each other.
func Scatter(dst, x []float64, index []int) {
	n := len(x) / 4
	x0, x1, x2, x3 := x[:n], x[n:][:n], x[2*n:][:n], x[3*n:][:n]
	i0, i1, i2, i3 := index[:n], index[n:][:n], index[2*n:][:n], index[3*n:][:n]
	for i := range x0 {
		dst[i0[i]] += x0[i]
		dst[i1[i]] += x1[i]
		dst[i2[i]] += x2[i]
		dst[i3[i]] += x3[i]
	}
	for i := 4 * n; i < len(x); i++ {
		dst[index[i]] += x[i]
	}
}

// Runs returns, for each i, how many elements from index[i] on equal it.
func Runs(index []int) []int {
	runs := make([]int, len(index))
	for i := len(index) - 1; i >= 0; i-- {
		if runs[i] = 1; i+1 < len(index) && index[i] == index[i+1] {
			runs[i] += runs[i+1]
		}
	}
	return runs
}

// GatherRuns is Gather for data sorted by group, given the Runs of index. The
// caller must have checked that every index is in range.
func GatherRuns(dst, x []float64, index, runs []int) {
	if n := len(dst) - 3; useAVX2 && n > 0 { // the kernel overshoots
		gatherRunsAVX2(first(dst, n), first(x, 1), first(index, n), first(runs, n), n)
		dst, index = dst[n:], index[n:]
	}
	Gather(dst, x, index)
}

// ScatterRuns is to Scatter as GatherRuns is to Gather.
func ScatterRuns(dst, x []float64, index, runs []int) {
	if n := len(x); useAVX2 && n > 0 {
		scatterRunsAVX2(first(dst, 1), first(x, n), first(index, n), first(runs, n), n)
		return
	}
	Scatter(dst, x, index)
}
