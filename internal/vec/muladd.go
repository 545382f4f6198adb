package vec

import "sync"

//go:generate go run -C gen ./muladd

// A block of b has this shape, which fits the second-level cache.
const (
	blockDepth = 192
	blockWidth = 160
	tileWidth  = 8
)

var packedBlocks = sync.Pool{New: func() any { return new([blockDepth * blockWidth]float64) }}

// MulAdd adds a b to c, for row-major matrices of m by k, k by n and m by n
// whose rows lie lda, ldb and ldc apart. No element of c may be one of a or b.
// A row of the result does not depend on which other rows are in the call.
// gonum's Dgemm is several times slower.
func MulAdd(c []float64, ldc int, a []float64, lda int, b []float64, ldb int, m, n, k int) {
	if m == 0 || n == 0 || k == 0 {
		return
	}
	_, _, _ = c[(m-1)*ldc+n-1], a[(m-1)*lda+k-1], b[(k-1)*ldb+n-1]
	if useAVX2 && k <= blockDepth && (m <= 6 || n*k <= 2048) {
		mulAddStrips(c, ldc, a, lda, &b[0], ldb, tileWidth, m, n, k)
		return
	}
	packed := packedBlocks.Get().(*[blockDepth * blockWidth]float64)
	defer packedBlocks.Put(packed)
	for l := 0; l < k; l += blockDepth {
		depth := min(blockDepth, k-l)
		for j := 0; j < n; j += blockWidth {
			width, block := min(blockWidth, n-j), b[l*ldb+j:]
			switch {
			case !useAVX2:
				mulAddGo(c[j:], ldc, a[l:], lda, block, ldb, m, width, depth)
			case m <= 12:
				mulAddStrips(c[j:], ldc, a[l:], lda, &block[0], ldb, tileWidth, m, width, depth)
			default:
				packTiles(packed[:], block, ldb, depth, width)
				mulAddStrips(c[j:], ldc, a[l:], lda, &packed[0], tileWidth, tileWidth*depth, m, width, depth)
			}
		}
	}
}

// packTiles copies b so that each tile of columns is contiguous.
func packTiles(dst, b []float64, ldb, rows, cols int) {
	for i := range rows {
		row, at := b[i*ldb:][:cols], i*tileWidth
		for ; len(row) >= tileWidth; row, at = row[tileWidth:], at+rows*tileWidth {
			tile := [tileWidth]float64(row)
			*(*[tileWidth]float64)(dst[at:]) = tile
		}
		if len(row) > 0 {
			copy(dst[at:], row)
		}
	}
}

func mulAddStrips(c []float64, ldc int, a []float64, lda int, b *float64, ldb, tileStep, m, n, k int) {
	for i := 0; i < m; {
		switch c, a, left := &c[i*ldc], &a[i*lda], m-i; {
		case left >= 6 && left != 8:
			mulAdd6AVX2(c, a, b, ldc, lda, ldb, tileStep, n, k)
			i += 6
		case left >= 4:
			mulAdd4AVX2(c, a, b, ldc, lda, ldb, tileStep, n, k)
			i += 4
		case left >= 2:
			mulAdd2AVX2(c, a, b, ldc, lda, ldb, tileStep, n, k)
			i += 2
		default:
			mulAdd1AVX2(c, a, b, ldc, lda, ldb, tileStep, n, k)
			i++
		}
	}
}

func mulAddGo(c []float64, ldc int, a []float64, lda int, b []float64, ldb int, m, n, k int) {
	for i := range m {
		dst, factors, l := c[i*ldc:][:n], a[i*lda:][:k], 0
		for ; l+4 <= k; l += 4 {
			addFour(dst, [4]float64(factors[l:]), b[l*ldb:], ldb)
		}
		for ; l < k; l++ {
			Axpy(dst, factors[l], b[l*ldb:][:n])
		}
	}
}

// addFour adds multiples of four rows of b to dst.
func addFour(dst []float64, factors [4]float64, b []float64, ldb int) {
	n := len(dst)
	b0, b1, b2, b3 := b[:n], b[ldb:][:n], b[2*ldb:][:n], b[3*ldb:][:n]
	a0, a1, a2, a3 := factors[0], factors[1], factors[2], factors[3]
	for j, v := range dst {
		dst[j] = v + a0*b0[j] + a1*b1[j] + a2*b2[j] + a3*b3[j]
	}
}

// PushPairs is a Gauss-Seidel sweep over two vectors at once. For each row i in
// turn it sets sent[i] = scale[i]*x[i], adds val[k]*sent[i] to x[col[k]] for k
// from start[i] up to start[i+1], and leaves hold times its old value in x[i].
// The caller vouches that start ascends and that the columns lie within x.
func PushPairs(x, sent [][2]float64, scale []float64, start, col []int32, val []float64, hold float64) {
	n := len(x)
	sent, scale, col, val = sent[:n], scale[:n], col[:start[n]], val[:start[n]]
	if useAVX2 && len(col) > 0 {
		const rows = 4096 // assembly cannot be preempted
		for i := 0; i < n; i += rows {
			end := min(i+rows, n)
			ahead := min(48, len(col)-max(1, int(start[end])))
			pushPairsAVX2(&x[0], &x[i], &sent[i], &scale[i], &start[i], &col[0], &col[ahead], &val[0], hold, end-i)
		}
		return
	}
	for i := range x {
		old0, old1 := x[i][0], x[i][1]
		a, b := scale[i]*old0, scale[i]*old1
		vals := val[start[i]:start[i+1]]
		for k, j := range col[start[i]:start[i+1]] {
			pair := &x[j]
			pair[0] += a * vals[k]
			pair[1] += b * vals[k]
		}
		sent[i], x[i] = [2]float64{a, b}, [2]float64{hold * old0, hold * old1}
	}
}
