// Package report reads LCOV, Cobertura, JaCoCo and Go coverage reports. It tells
// the format from the contents, streams them, and keeps only the files asked for,
// so its memory does not grow with a report. A report that is cut off or
// malformed is an error, and none of its lines are returned.
package report

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"proofmark/features/charset"
	"proofmark/features/coverage/outline"
	"proofmark/protocol"
)

// MaxToken is the longest line, or XML tag or text, that a report may hold.
const MaxToken = 4 << 20

// Name is a file as a report names it.
type Name struct {
	Path string
	// Bases are the folders from which, by the report's word, Path may start.
	Bases []string
	// Import says that Path begins with a Go import path.
	Import bool
}

// File gathers one file's lines.
type File struct {
	path    string
	outline outline.Outline
	ran     map[int]bool
	blocks  map[block]bool
	listed  bool
	// beyond is a line that the report names and the file lacks.
	beyond int
}

// NewFile prepares for the lines of a file with this outline.
func NewFile(path string, shape outline.Outline) *File {
	return &File{path: path, outline: shape, ran: map[int]bool{}, blocks: map[block]bool{}}
}

func (f *File) add(line int, ran bool) {
	if line > f.outline.Len() {
		f.beyond = line
	} else if line > 0 {
		f.ran[line] = f.ran[line] || ran
	}
}

// Coverage returns what was read, and false if the report does not list the file.
func (f *File) Coverage() (protocol.FileCoverage, bool) {
	coverage := protocol.FileCoverage{Path: f.path}
	if f.beyond > 0 {
		coverage.NotMeasured = fmt.Sprintf("the report is of another version of the file, one with a line %d", f.beyond)
		return coverage, true
	}
	f.spreadBlocks()
	for _, line := range slices.Sorted(maps.Keys(f.ran)) {
		switch {
		case f.outline.Column(line) == 0:
		case f.ran[line]:
			coverage.Hit = append(coverage.Hit, line)
		default:
			coverage.Missed = append(coverage.Missed, line)
		}
	}
	return coverage, f.listed
}

// Finder returns the File that a name stands for, or nil for one that is not wanted.
type Finder func(Name) *File

func (find Finder) open(name Name) *File {
	file := find(name)
	if file != nil {
		file.listed = true
	}
	return file
}

// Read gives a report's lines to the files that find returns. Its errors read
// on from the report's name: "is cut off ...".
func Read(r io.Reader, find Finder) error {
	in := bufio.NewReaderSize(charset.NewReader(r), 64<<10)
	start, err := in.Peek(4096)
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("cannot be read: %w", err)
	}
	start = bytes.TrimSpace(start)
	switch {
	case len(start) == 0:
		return errors.New("is empty")
	case start[0] == '<':
		return readXML(in, find)
	case bytes.HasPrefix(start, []byte("mode:")):
		return readProfile(in, find)
	case bytes.HasPrefix(start, []byte("SF:")), bytes.Contains(start, []byte("\nSF:")),
		bytes.HasPrefix(start, []byte("TN:")):
		return readLCOV(in, find)
	}
	return errUnknown
}

var errUnknown = errors.New("is not an LCOV, Cobertura, JaCoCo or Go coverage report")

// eachLine gives read the lines that are not blank. It returns false for one that it cannot use.
func eachLine(r io.Reader, read func(line []byte) bool) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, MaxToken)
	for number := 1; lines.Scan(); number++ {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 && !read(line) {
			return fmt.Errorf("is cut off or malformed at line %d", number)
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("has a line of over %d MiB", MaxToken>>20)
	} else if err != nil {
		return fmt.Errorf("cannot be read: %w", err)
	}
	return nil
}
