// Package atomicfile writes files that appear whole or not at all.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A Staged file is complete on disk, under a hidden name beside its place.
type Staged struct {
	Path string
	temp string
}

// Stage has write fill a hidden file, and creates the folder if need be. The
// caller must call Discard in the end.
func Stage(path string, write func(io.Writer) error) (*Staged, error) {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	s := &Staged{Path: path, temp: filepath.Join(dir, "."+rand.Text()+".tmp")}
	f, err := os.OpenFile(s.temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, s.blame(err)
	}
	if err = write(f); err == nil {
		err = f.Sync()
	}
	if closeErr := f.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		s.Discard()
		return nil, s.blame(err)
	}
	return s, nil
}

// blame makes an error name the user's path instead of the hidden one.
func (s *Staged) blame(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok && e.Path == s.temp {
		return &fs.PathError{Op: e.Op, Path: s.Path, Err: e.Err}
	}
	if e, ok := errors.AsType[*os.LinkError](err); ok {
		return &fs.PathError{Op: "write", Path: s.Path, Err: e.Err}
	}
	return err
}

// Replace puts the file in its place, over whatever is there.
func (s *Staged) Replace() error { return s.blame(os.Rename(s.temp, s.Path)) }

// Create puts the file in its place, unless that is taken: then the error is
// fs.ErrExist.
func (s *Staged) Create() error {
	err := os.Link(s.temp, s.Path)
	if err == nil {
		return nil
	}
	if _, statErr := os.Lstat(s.Path); statErr == nil {
		return &fs.PathError{Op: "create", Path: s.Path, Err: fs.ErrExist}
	}
	return s.Replace() // the file system has no hard links
}

// Discard removes the hidden name.
func (s *Staged) Discard() { _ = os.Remove(s.temp) }
