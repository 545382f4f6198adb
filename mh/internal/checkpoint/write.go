package checkpoint

import (
	"bufio"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/ergodic/ergodic/internal/atomicfile"
)

// slack is how far a file may outgrow twice its contents before it is written anew.
const slack = 1 << 20

// A Writer has a file to itself and saves a run to it.
type Writer struct {
	name, path string // as the user gave it, and with links followed
	lock       *flock.Flock

	end      int64 // of the last complete save; 0 before the first
	rows     []int // stored, by chain
	halvings int
}

// Open locks the file and returns the run in it, or nil if there is none yet.
// It does not change the file.
func Open(path string) (*Writer, *Run, error) {
	w := &Writer{name: path, path: path}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		w.path = target
	}
	if err := w.takeLock(); err != nil {
		return nil, nil, Errorf(path, "%w", err)
	}
	run, end, err := read(w.path)
	if errors.Is(err, fs.ErrNotExist) || err == errEmpty {
		return w, nil, nil
	} else if err != nil {
		w.Close()
		return nil, nil, Errorf(path, "%w", err)
	}
	w.saved(run, end)
	return w, run, nil
}

// takeLock locks a file beside the checkpoint, since that is at times replaced.
// The system releases the lock of a process that dies.
func (w *Writer) takeLock() error {
	if err := os.MkdirAll(filepath.Dir(w.path), 0o777); err != nil {
		return err
	}
	for {
		w.lock = flock.New(w.path+".lock", flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
		if locked, err := w.lock.TryLock(); err != nil {
			return err
		} else if !locked {
			return errors.New("another live run is using it; wait for that to end, or choose another path")
		}
		// The last holder may have removed the file just after it was opened here.
		held, err := w.lock.Stat()
		if named, _ := os.Stat(w.lock.Path()); err == nil && os.SameFile(held, named) {
			return nil
		}
		if err = errors.Join(err, w.lock.Unlock()); err != nil {
			return err
		}
	}
}

// Close releases the file.
func (w *Writer) Close() {
	_ = os.Remove(w.lock.Path()) // one that stays does no harm
	_ = w.lock.Unlock()
}

func (w *Writer) saved(run *Run, end int64) {
	w.end, w.halvings, w.rows = end, run.Halvings, w.rows[:0]
	for _, c := range run.Chains {
		w.rows = append(w.rows, c.Rows)
	}
}

// Save appends what is new in the run and waits until it is on the disk. Once
// stale saves fill half of the file it is replaced, which at most doubles the
// bytes written in all. A failure leaves the last save as it was.
func (w *Writer) Save(run *Run) error {
	end, err := w.save(run)
	if err != nil {
		return Errorf(w.name, "cannot save: %w; any earlier save is intact, so remove the cause and run again", err)
	}
	w.saved(run, end)
	return nil
}

func (w *Writer) save(run *Run) (end int64, err error) {
	whole, err := newSave(run, nil)
	if err != nil {
		return 0, err
	}
	if w.end == 0 || w.end > 2*whole.size()+slack || run.Halvings != w.halvings {
		return int64(headerSize) + whole.size(), w.replace(whole)
	}
	news, err := newSave(run, w.rows)
	if err != nil {
		return 0, err
	}
	return w.end + news.size(), w.append(news)
}

func (w *Writer) replace(s *save) error {
	staged, err := atomicfile.Stage(w.path, func(f io.Writer) error { return s.writeTo(f, header(version)) })
	if err != nil {
		return err
	}
	defer staged.Discard()
	if err := staged.Replace(); err != nil {
		return err
	}
	if folder, err := os.Open(filepath.Dir(w.path)); err == nil {
		_ = folder.Sync() // not every system can
		folder.Close()
	}
	return nil
}

func (w *Writer) append(s *save) error {
	f, err := os.OpenFile(w.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if info, statErr := f.Stat(); statErr != nil {
		err = statErr
	} else if info.Size() < w.end {
		err = errors.New("something else has shortened the file")
	} else if info.Size() > w.end {
		err = f.Truncate(w.end) // a torn save
	}
	if err == nil {
		err = s.writeTo(io.NewOffsetWriter(f, w.end), nil)
	}
	if err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

// A save is a run that is ready to be written from some rows on.
type save struct {
	text   []byte
	parts  [][]float64
	state  []byte
	length int64
}

// newSave leaves out the settings and so many rows of each chain, unless stored is nil.
func newSave(whole *Run, stored []int) (*save, error) {
	run, s := *whole, &save{state: whole.State}
	run.Chains = slices.Clone(run.Chains)
	for k := range run.Chains {
		c := &run.Chains[k]
		if c.FirstRow, c.Queued = 0, len(c.Queue)/max(1, len(c.Columns)); stored != nil {
			c.FirstRow, run.Settings = stored[k], nil
		}
		for _, column := range c.Columns {
			s.parts = append(s.parts, column[c.FirstRow:c.Rows])
		}
		s.parts = append(s.parts, c.Queue)
	}
	var err error
	s.text, err = json.Marshal(&run)
	s.length = int64(len(s.text) + len(s.state))
	for _, part := range s.parts {
		s.length += 8 * int64(len(part))
	}
	return s, err
}

func (s *save) size() int64 { return frameSize + s.length + sumSize }

// writeTo relies on a bufio.Writer to keep its first error until Flush.
func (s *save) writeTo(f io.Writer, prefix []byte) error {
	out, sum := bufio.NewWriterSize(f, bufferSize), crc32.New(castagnoli)
	out.Write(append(prefix, frame(s.length)...))
	body, buffer := io.MultiWriter(sum, out), make([]byte, 0, bufferSize)
	body.Write(s.text)
	for _, part := range s.parts {
		for chunk := range slices.Chunk(part, bufferSize/8) {
			buffer = buffer[:0]
			for _, v := range chunk {
				buffer = le.AppendUint64(buffer, math.Float64bits(v))
			}
			body.Write(buffer)
		}
	}
	body.Write(s.state)
	out.Write(le.AppendUint32(nil, sum.Sum32()))
	return out.Flush()
}
