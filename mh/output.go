package mh

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ergodic/ergodic/diag/chainio"
	"github.com/ergodic/ergodic/mh/internal/checkpoint"
)

// A tap passes a chain's draws on as they are made.
type tap struct {
	open bool

	queuing bool
	queue   []float64 // the rows that an iterator has yet to yield

	files   []*chainio.Appender   // by walker
	ends    []checkpoint.Position // of the files, at the last save
	stats   int                   // the length of the end of a row that the walkers share
	held    []float64             // the last row, until its repeats are known
	repeats int
}

func (t *tap) take(row []float64) {
	if t.queuing {
		t.queue = append(t.queue, row...)
	}
	if t.files == nil {
		return
	}
	if !slices.Equal(row, t.held) {
		t.write()
		t.held = append(t.held[:0], row...)
	}
	t.repeats++
}

// write passes the held row to the files.
func (t *tap) write() {
	if t.repeats == 0 {
		return
	}
	end := len(t.held) - t.stats
	each := end / len(t.files)
	for w, file := range t.files {
		own := t.held[w*each:][:each]
		checkOutput(file.Append(own[:each-1], own[each-1], t.repeats, t.held[end:]))
	}
	t.repeats = 0
}

// flush shows the draws so far to readers of the files.
func (t *tap) flush() {
	t.write()
	for _, file := range t.files {
		checkOutput(file.Flush())
	}
}

// sync waits until the draws so far are on the disk, and returns where they end.
func (t *tap) sync() []checkpoint.Position {
	t.write()
	for w, file := range t.files {
		end, err := file.Sync()
		checkOutput(err)
		t.ends[w] = checkpoint.Position(end)
	}
	return slices.Clone(t.ends)
}

func checkOutput(err error) {
	if err != nil {
		abort(fmt.Errorf("mh: Output: %w", err))
	}
}

// prepareOutput refuses a root that is taken before the warm-up, which may be long.
func (r *run) prepareOutput(resumed bool) {
	if r.Output != "" && !resumed {
		checkOutput(chainio.Stream{Root: r.Output}.Vacant())
	}
	if r.streams() {
		r.clock.add(chore{every: time.Second, do: func() {
			r.queue.due = r.queue.yield != nil
			for _, c := range r.chains {
				c.tap.flush()
			}
		}})
	}
}

// openTaps is called before each round of sampling, and acts before the first.
func (r *run) openTaps() {
	if !r.streams() || r.chains[0].tap.open {
		return
	}
	for k, c := range r.chains {
		t := &c.tap
		t.open, t.queuing, t.stats = true, r.queue.yield != nil, len(r.layout.Stats)
		if r.Output == "" {
			continue
		}
		if t.ends == nil {
			t.ends = make([]checkpoint.Position, r.layout.Walkers)
		}
		stream := chainio.Stream{Root: r.Output, Params: r.model.params, Stats: r.layout.Stats, Ensemble: r.layout.Ensemble(k)}
		for w, end := range t.ends {
			file, err := stream.Open(k*len(t.ends)+w, chainio.Position(end))
			checkOutput(err)
			t.files = append(t.files, file)
		}
	}
	if r.Output != "" {
		r.save(nil) // a file with draws is taken up only from a saved position
	}
}

// closeFiles may be called twice.
func (r *run) closeFiles() (first error) {
	for _, c := range r.chains {
		t := &c.tap
		if t.files == nil {
			continue
		}
		first = cmp.Or(first, shielded(true, func() { t.sync() }))
		for _, file := range t.files {
			first = cmp.Or(first, file.Close())
		}
		t.files = nil
	}
	return first
}
