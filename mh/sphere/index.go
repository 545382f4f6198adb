package sphere

import (
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"
)

// Index finds the points near a direction, in a time that grows with their
// number and not with that of all points. It is safe for concurrent use.
//
// It is a grid in longitude and latitude whose cells are contiguous in memory,
// so that unlike gonum's trees it allocates nothing for a query.
type Index struct {
	points      []r3.Vec // by cell
	ids         []int32  // their places in the caller's slice
	starts      []int32  // by cell, row by row
	rows        int      // there are twice as many columns
	cellsPerDeg float64
}

// NewIndex returns an index of a copy of points, which must be unit vectors.
func NewIndex(points []r3.Vec) *Index {
	rows := int(math.Sqrt(float64(len(points))/2)) + 1
	ix := &Index{
		points: make([]r3.Vec, len(points)), ids: make([]int32, len(points)),
		starts: make([]int32, 2*rows*rows+1), rows: rows, cellsPerDeg: float64(rows) / 180,
	}
	cells := make([]int, len(points))
	for i, p := range points {
		lon, lat := LonLat(p)
		cells[i] = ix.row(lat)*2*rows + min(max(int(lon*ix.cellsPerDeg), 0), 2*rows-1)
		ix.starts[cells[i]+1]++
	}
	for cell := range 2 * rows * rows {
		ix.starts[cell+1] += ix.starts[cell]
	}
	next := slices.Clone(ix.starts)
	for i, cell := range cells {
		ix.points[next[cell]], ix.ids[next[cell]] = points[i], int32(i)
		next[cell]++
	}
	return ix
}

// Sort orders points so that neighbours on the sphere are mostly neighbours in
// memory. Loops over [Index.Near] that read other data by index gain from it.
func Sort(points []r3.Vec) { copy(points, NewIndex(points).points) }

func (ix *Index) row(lat float64) int { return min(max(int((lat+90)*ix.cellsPerDeg), 0), ix.rows-1) }

// Near yields the index of every point less than radius degrees from centre,
// and its squared chord to centre.
func (ix *Index) Near(centre r3.Vec, radius float64) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		limit := Chord2Of(min(radius, 180))
		for from, to := range ix.runs(centre, radius) {
			for i := from; i < to; i++ {
				if u := Chord2(ix.points[i], centre); u < limit && !yield(int(ix.ids[i]), u) {
					return
				}
			}
		}
	}
}

// AppendNear appends what [Index.Near] yields to indices and chords2. It is
// several times faster where there are many points.
func (ix *Index) AppendNear(indices []int32, chords2 []float64, centre r3.Vec, radius float64) ([]int32, []float64) {
	limit := Chord2Of(min(radius, 180))
	for from, to := range ix.runs(centre, radius) {
		indices, chords2 = slices.Grow(indices, to-from), slices.Grow(chords2, to-from)
		n := sift(indices[len(indices):cap(indices)], chords2[len(chords2):cap(chords2)], ix.ids[from:to], ix.points[from:to], centre, limit)
		indices, chords2 = indices[:len(indices)+n], chords2[:len(chords2)+n]
	}
	return indices, chords2
}

// sift writes every point and advances past those within the limit, which spares
// the processor a branch that it cannot predict.
func sift(indices []int32, chords2 []float64, ids []int32, points []r3.Vec, centre r3.Vec, limit float64) (n int) {
	for i, id := range ids[:len(points)] {
		u := Chord2(points[i], centre)
		indices[n], chords2[n] = id, u
		n += int(math.Float64bits(u-limit) >> 63)
	}
	return n
}

// runs yields the ranges of points whose cells the cap touches.
func (ix *Index) runs(centre r3.Vec, radius float64) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) { ix.visit(centre, min(radius, 180), yield) }
}

func (ix *Index) visit(centre r3.Vec, radius float64, yield func(from, to int) bool) {
	lon, lat := LonLat(centre)
	if !(radius > 0) || math.IsNaN(lon+lat) {
		return
	}
	reach, columns := radius+1e-9, 2*ix.rows
	first, count := 0, columns
	if math.Abs(lat)+reach < 89.999 { // the cap holds no pole
		halfWidth := math.Asin(math.Sin(reach*Degree)/math.Cos(lat*Degree)) / Degree
		first = int(math.Floor((lon - halfWidth) * ix.cellsPerDeg))
		count = min(int((lon+halfWidth)*ix.cellsPerDeg)-first+1, columns)
		first = (first + columns) % columns
	}
	for row, last := ix.row(lat-reach), ix.row(lat+reach); row <= last; row++ {
		starts := ix.starts[row*columns:]
		for _, run := range [2][2]int{{first, min(first+count, columns)}, {0, max(first+count-columns, 0)}} {
			if from, to := starts[run[0]], starts[run[1]]; from < to && !yield(int(from), int(to)) {
				return
			}
		}
	}
}
