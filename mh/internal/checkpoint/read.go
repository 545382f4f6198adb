package checkpoint

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"slices"
)

const (
	magic = "ergodic run\n"
	// version changes only if earlier releases would misread the file.
	version = 1

	headerSize = len(magic) + 4 + 4 // with the version and their checksum
	marker     = "save"
	frameSize  = 4 + 8 + 4 // the marker, the length of the body, and their checksum
	sumSize    = 4         // after the body
	bufferSize = 64 << 10
)

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

func sealed(b []byte) []byte { return le.AppendUint32(b, crc32.Checksum(b, castagnoli)) }

func header(version uint32) []byte { return sealed(le.AppendUint32([]byte(magic), version)) }
func frame(length int64) []byte    { return sealed(le.AppendUint64([]byte(marker), uint64(length))) }

// bodyLength returns the length that b states, if b starts with a frame.
func bodyLength(b []byte) (length int64, ok bool) {
	if len(b) < frameSize {
		return 0, false
	}
	length = int64(le.Uint64(b[len(marker):]))
	return length, length >= 0 && bytes.Equal(b[:frameSize], frame(length))
}

// Read returns the run in a file as of its last complete save. It takes no
// lock, and may be called while the run goes on.
func Read(path string) (*Run, error) {
	run, _, err := read(path)
	if err != nil {
		return nil, Errorf(path, "%w", err)
	}
	return run, nil
}

// errEmpty is the error for a file without a byte.
var errEmpty = errors.New("the file is empty")

// read also returns where the last complete save ends.
func read(path string) (run *Run, end int64, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, errors.New("it is a folder or a device; give the name of a file")
	}
	return decode(io.NewSectionReader(f, 0, info.Size()))
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("it is damaged: %w; restore it from a copy, or remove it to start anew", fmt.Errorf(format, args...))
}

func checkHeader(f *io.SectionReader) error {
	b, err := readAt(f, 0, headerSize)
	switch {
	case err != nil:
		return err
	case len(b) == 0:
		return errEmpty
	case !bytes.HasPrefix([]byte(magic), b[:min(len(b), len(magic))]):
		return errors.New("it does not start as a checkpoint does; choose another path")
	case len(b) < headerSize:
		return damaged("it ends within its header")
	}
	switch found := le.Uint32(b[len(magic):]); {
	case !bytes.Equal(b, header(found)):
		return damaged("its header fails its checksum")
	case found != version:
		return fmt.Errorf("it has format %d, and this release reads up to %d; use a newer release", found, version)
	}
	return nil
}

// readAt returns up to n bytes, and fewer at the end of the file.
func readAt(f *io.SectionReader, at int64, n int) ([]byte, error) {
	b := make([]byte, n)
	n, err := f.ReadAt(b, at)
	if err == io.EOF {
		err = nil
	}
	return b[:n], err
}

func decode(f *io.SectionReader) (run *Run, end int64, err error) {
	if err := checkHeader(f); err != nil {
		return nil, 0, err
	}
	buffer := make([]byte, min(bufferSize, f.Size()&^7))
	for end = int64(headerSize); end < f.Size() || run == nil; {
		body, last, err := bodyAt(f, end, buffer)
		switch {
		case err != nil:
			return nil, 0, err
		case body == nil && last && run != nil: // the first save is never torn, as it is renamed into place
			return run, end, nil
		case body == nil:
			return nil, 0, damaged("the save at byte %d is cut off or fails its checksum", end)
		}
		if run, err = decodeSave(body, run, buffer); err != nil {
			return nil, 0, damaged("in the save at byte %d, %w", end, err)
		}
		end += frameSize + body.Size() + sumSize
	}
	return run, end, nil
}

// bodyAt returns the body of the save at the given place. If that is not whole,
// it returns nil, and whether no other save follows.
func bodyAt(f *io.SectionReader, at int64, buffer []byte) (body *io.SectionReader, last bool, err error) {
	b, err := readAt(f, at, frameSize)
	if err != nil {
		return nil, false, err
	}
	length, ok := bodyLength(b)
	if !ok {
		return nil, !hasFrame(io.NewSectionReader(f, at, f.Size())), nil
	}
	room := f.Size() - at - frameSize - sumSize
	if length > room {
		return nil, true, nil
	}
	sum := crc32.New(castagnoli)
	if _, err := io.CopyBuffer(sum, io.NewSectionReader(f, at+frameSize, length), buffer); err != nil {
		return nil, false, err
	}
	if b, err = readAt(f, at+frameSize+length, sumSize); !bytes.Equal(b, le.AppendUint32(nil, sum.Sum32())) {
		return nil, length == room, err
	}
	return io.NewSectionReader(f, at+frameSize, length), false, nil
}

// hasFrame tells whether a save starts anywhere in r, or may do so.
func hasFrame(r io.Reader) bool {
	for b := bufio.NewReader(r); ; _, _ = b.Discard(1) {
		next, err := b.Peek(frameSize)
		if err != nil {
			return err != io.EOF
		}
		if next[0] == marker[0] {
			if _, ok := bodyLength(next); ok {
				return true
			}
		}
	}
}

// decodeSave returns the run after one more save. It takes over the draws of
// the run before it, which is nil for the first.
func decodeSave(body *io.SectionReader, before *Run, buffer []byte) (*Run, error) {
	text := json.NewDecoder(body)
	run := &Run{}
	if err := text.Decode(run); err != nil {
		return nil, err
	}
	if before == nil {
		before = &Run{Settings: run.Settings, Chains: make([]Chain, len(run.Chains))}
	}
	run.Settings = before.Settings
	rest := io.NewSectionReader(body, text.InputOffset(), body.Size()-text.InputOffset())
	if err := run.check(before, rest.Size()/8); err != nil {
		return nil, err
	}
	var err error
	floats := func(dst []float64, n int) []float64 {
		for dst = slices.Grow(dst, n); n > 0 && err == nil; n -= len(buffer) / 8 {
			chunk := buffer[:min(8*n, len(buffer))]
			for _, err = io.ReadFull(rest, chunk); len(chunk) > 0; chunk = chunk[8:] {
				dst = append(dst, math.Float64frombits(le.Uint64(chunk)))
			}
		}
		return dst
	}
	width := run.Layout.Width(len(run.Settings.Params))
	for k := range run.Chains {
		c := &run.Chains[k]
		if c.FirstRow > 0 {
			c.Columns = before.Chains[k].Columns
		} else if c.Rows > 0 {
			c.Columns = make([][]float64, width)
		}
		for j, column := range c.Columns {
			c.Columns[j] = floats(column[:c.FirstRow], c.Rows-c.FirstRow)
		}
		c.Queue = floats(nil, c.Queued*width)
	}
	if err != nil {
		return nil, err
	}
	run.State, err = io.ReadAll(rest)
	return run, err
}

// check tests a save against the one before it and the values that it holds.
func (r *Run) check(before *Run, values int64) error {
	s, l := r.Settings, r.Layout
	switch {
	case s == nil || len(s.Params) == 0 || s.Chains < 1 || len(r.Chains) != s.Chains:
		return errors.New("the settings or chains are missing")
	case l.Walkers < 0 || l.Walkers > math.MaxInt32/(len(s.Params)+1) || r.Stride < 0 || r.Halvings < 0 || r.Halvings > 60:
		return errors.New("the layout is impossible")
	}
	width, dim := int64(l.Width(len(s.Params))), s.Dim()
	for k, c := range r.Chains {
		rows := int64(c.Rows - c.FirstRow)
		switch {
		case len(c.Point) != dim || c.Draws < 0 || c.Rows != RowsOf(c.Draws, r.Halvings) || c.Queued < 0 || c.Queued > c.Draws ||
			c.Draws > 0 && (l.Walkers == 0 || r.Stride == 0) || len(c.Files) != 0 && len(c.Files) != l.Walkers:
			return fmt.Errorf("chain %d contradicts itself", k)
		case c.FirstRow < 0 || rows < 0 || c.FirstRow > before.Chains[k].Rows || c.FirstRow > 0 && int64(len(before.Chains[k].Columns)) != width:
			return fmt.Errorf("chain %d does not go on from the save before", k)
		case width > 0 && (rows > values/width || int64(c.Queued) > values/width-rows):
			return fmt.Errorf("chain %d lacks rows", k)
		}
		values -= (rows + int64(c.Queued)) * width
	}
	return nil
}

// RowsOf returns how many rows so many draws leave after the halvings.
func RowsOf(draws, halvings int) int { return (draws-1)>>halvings + 1 }
