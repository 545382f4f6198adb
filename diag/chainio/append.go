package chainio

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/atomicfile"
)

// A Stream describes a run whose chains are written as they are drawn, in the
// text format of [Write]. Its chains may be opened by different processes.
type Stream struct {
	Root   string       // chain k goes to Root_{k+1}.txt
	Params []diag.Param // the same for every chain
	Stats  []string     // optional: the keys of the sampler's records
	ID     string       // optional: tells the run from others with the same parameters

	Ensemble int // optional: see [diag.Chain]
}

// A Position marks the end of what an [Appender] has safely stored. The zero
// Position is the start of a chain.
type Position struct {
	Bytes    int64
	Draws    int64  // with repeats counted
	Checksum uint32 // CRC-32 of those bytes
}

// An Appender writes one chain. It is not safe for concurrent use, and a chain
// must have only one at a time. After a failure to write, every call returns
// that error.
type Appender struct {
	file          *os.File
	params, stats int
	buf           []byte
	at            Position // Draws counts buf too, the others do not
	err           error
}

// Open starts chain number chain, counted from 0, or goes on with it from a
// Position that [Appender.Sync] returned, dropping what was written after that.
//
// It changes nothing and fails with [fs.ErrExist] if the root is taken by a run
// with other parameters, or if a chain to be started has draws already; and
// with [ErrFormat] if the file is not the one that the Position came from.
func (s Stream) Open(chain int, from Position) (*Appender, error) {
	a, err := s.open(chain, from)
	return a, prefixed(err)
}

func (s Stream) open(chain int, from Position) (*Appender, error) {
	if chain < 0 || from.Bytes < 0 {
		return nil, fmt.Errorf("%w: chain %d at byte %d; neither may be negative", diag.ErrInvalid, chain, from.Bytes)
	}
	if _, err := diag.New(s.Params, diag.Chain{Values: make([][]float64, len(s.Params))}); err != nil {
		return nil, err
	}
	root, err := textRoot(s.Root)
	if err != nil {
		return nil, err
	}
	columns := textColumns(s.Params, s.Stats, false)
	names, ranges := formatSidecars(columns)
	if s.ID != "" { // a comment, so that a run with another ID finds the root taken
		ranges = fmt.Appendf(ranges, "#%s\n", strings.ReplaceAll(tagged(chainComment{ID: s.ID}), " ", "_"))
	}
	preamble := chainPreamble(columns, chainComment{ID: s.ID, Ensemble: s.Ensemble})
	path := chainPath(root, chain)
	if from == (Position{}) {
		if err := checkFresh(root, path, preamble); err != nil {
			return nil, err
		}
	} else if err := checkPosition(path, preamble, from); err != nil {
		return nil, err
	}
	if err := ensure(root+namesSuffix, names); err != nil {
		return nil, err
	}
	if err := ensure(root+rangesSuffix, ranges); err != nil {
		return nil, err
	}
	if from == (Position{}) {
		if err := ensure(path, preamble); err != nil {
			return nil, err
		}
		from = Position{Bytes: int64(len(preamble)), Checksum: crc32.ChecksumIEEE(preamble)}
	}
	if err := os.Truncate(path, from.Bytes); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	return &Appender{file: file, params: len(s.Params), stats: len(s.Stats), at: from}, nil
}

// Vacant checks, from Root alone, that a run can start there: the name is
// valid, files can be written in its folder, which it creates, and nothing is
// stored under it. If something is, the error wraps [fs.ErrExist].
func (s Stream) Vacant() error { return prefixed(s.vacant()) }

func (s Stream) vacant() error {
	root, err := textRoot(s.Root)
	if err != nil {
		return err
	}
	files, err := textFiles(root)
	if err != nil {
		return err
	}
	if exists(root + cobayaSuffix) {
		files = append(files, root+cobayaSuffix)
	}
	if files != nil {
		return taken(files[0])
	}
	trial, err := atomicfile.Stage(root+namesSuffix, fixedOutput("", []byte("\n")).write)
	if err == nil {
		trial.Discard()
	}
	return err
}

func taken(path string) error {
	return fmt.Errorf("%s: %w, and is another run's; choose another root name, or remove that run", path, fs.ErrExist)
}

// checkFresh refuses to start a chain where another run is stored.
func checkFresh(root, path string, preamble []byte) error {
	if info, err := os.Stat(path); err == nil && info.Size() != int64(len(preamble)) {
		return taken(path)
	}
	for _, foreign := range []string{root + cobayaSuffix, root + propertiesSuffix} {
		if exists(foreign) {
			return taken(foreign)
		}
	}
	if !described(root) {
		// A task of this run describes the root before it writes a chain.
		if files, _, _ := numberedFiles(root, ".txt"); files != nil && !described(root) {
			return taken(files[0])
		}
	}
	if described(root) && exists(root+".txt") {
		return taken(root + ".txt")
	}
	return nil
}

// checkPosition refuses to cut back a file that the position did not come from.
func checkPosition(path string, preamble []byte, from Position) error {
	f, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("the %d draws written so far are gone: %w", from.Draws, err)
	}
	defer f.Close()
	start := make([]byte, len(preamble))
	sum := crc32.NewIEEE()
	r := io.TeeReader(f, sum)
	if _, err = io.ReadFull(r, start); err == nil {
		_, err = io.CopyN(io.Discard, r, from.Bytes-int64(len(start)))
	}
	if err != nil && err != io.EOF && err != io.ErrUnexpectedEOF {
		return err
	}
	if err != nil || !bytes.Equal(start, preamble) || sum.Sum32() != from.Checksum {
		return fmt.Errorf("%s: %w: it does not start with the %d draws written so far; it was changed, cut off or is another run's, so restore it or start anew", path, ErrFormat, from.Draws)
	}
	return nil
}

// ensure creates a file with the given text, or finds that it is there.
func ensure(path string, text []byte) error {
	if !exists(path) {
		staged, err := atomicfile.Stage(path, fixedOutput(path, text).write)
		if err != nil {
			return err
		}
		defer staged.Discard()
		if err := staged.Create(); !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	found, err := os.ReadFile(path)
	if err == nil && !bytes.Equal(found, text) {
		return taken(path)
	}
	return err
}

// Append adds a point at which the chain stayed for repeats steps. stats holds
// a value for each of the Stream's Stats. Rows reach the file in batches.
func (a *Appender) Append(x []float64, logProb float64, repeats int, stats []float64) error {
	if len(x) != a.params || len(stats) != a.stats || repeats < 1 {
		return fmt.Errorf("chainio: %w: a row of %d values, %d statistics and %d repeats; the stream takes %d, %d and at least 1", diag.ErrInvalid, len(x), len(stats), repeats, a.params, a.stats)
	}
	if a.err != nil {
		return a.err
	}
	a.buf = appendRow(a.buf, float64(repeats), logProb, x, stats)
	a.at.Draws += int64(repeats)
	if len(a.buf) >= bufferSize {
		return a.Flush()
	}
	return nil
}

// Flush makes the rows so far visible to readers.
func (a *Appender) Flush() error {
	if a.err == nil && len(a.buf) > 0 {
		_, err := a.file.Write(a.buf)
		a.at.Bytes += int64(len(a.buf))
		a.at.Checksum = crc32.Update(a.at.Checksum, crc32.IEEETable, a.buf)
		a.buf, a.err = a.buf[:0], prefixed(err)
	}
	return a.err
}

// Sync waits until the rows so far are on the disk, and returns the Position
// after them, for a checkpoint.
func (a *Appender) Sync() (Position, error) {
	if a.Flush() == nil {
		a.err = prefixed(a.file.Sync())
	}
	if a.err != nil {
		return Position{}, a.err
	}
	return a.at, nil
}

// Close syncs and closes the file.
func (a *Appender) Close() error {
	_, err := a.Sync()
	if closeErr := a.file.Close(); err == nil {
		err = prefixed(closeErr)
		a.err = prefixed(fs.ErrClosed)
	}
	return err
}
