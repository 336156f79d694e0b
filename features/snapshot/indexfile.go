package snapshot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// This file reads and patches git's index in place, as gitformat-index(5) lays
// it out. go-git's decoder allocates for every entry, drops the flag for
// assume-unchanged, and refuses split and sparse indexes. git's own commands
// cannot do the job in time: to see a backdated mtime, a snapshot needs the
// change time of every entry, and only `git ls-files --debug` prints that.

const (
	indexHeaderSize = 12
	entryMode       = 24 // offsets within an entry
	entryID         = 40

	flagAssumeUnchanged = 0x80 // in the first byte of the flags
	flagExtended        = 0x40
	flagSkipWorktree    = 0x40 // in the first byte of the extended flags
)

var errBadIndex = errors.New("the index is damaged or of an unknown version")

// indexEntry is a view into an index. Its path is valid until the next entry.
type indexEntry struct {
	// fields is all before the path. flags is its end: two bytes, or four if extended.
	fields, flags []byte
	path          []byte
}

func (e indexEntry) mode() filemode.FileMode {
	return filemode.FileMode(binary.BigEndian.Uint32(e.fields[entryMode:]))
}

func (e indexEntry) node() node {
	return node{objectID(e.fields[entryID : len(e.fields)-len(e.flags)]), e.mode()}
}

// changed is the file's change time when git last looked, in seconds.
func (e indexEntry) changed() int64 { return int64(binary.BigEndian.Uint32(e.fields)) }

func (e indexEntry) skipped() bool { return len(e.flags) > 2 && e.flags[2]&flagSkipWorktree != 0 }

// distrust makes git reread a file that may have changed again within the second in which git last
// looked at it. git does this itself only by modification time, which a program can set back.
func (e indexEntry) distrust(since time.Time) bool {
	modified := int64(binary.BigEndian.Uint32(e.fields[8:]))
	if e.changed() < since.Unix() || modified >= since.Unix() {
		return false
	}
	clear(e.fields[:8])
	return true
}

// indexFile is an index in memory.
type indexFile struct {
	data       []byte
	format     hashFormat
	entriesEnd int
	extensions map[string][]byte // each with its header
}

func emptyIndex(format hashFormat) []byte {
	return withChecksum(format, []byte("DIRC\x00\x00\x00\x02\x00\x00\x00\x00"))
}

func withChecksum(format hashFormat, body []byte) []byte {
	sum := format.newHash()
	sum.Write(body)
	return sum.Sum(body)
}

// scanIndex calls visit for each entry, which may patch its fields.
func scanIndex(data []byte, format hashFormat, visit func(indexEntry)) (indexFile, error) {
	if len(data) < indexHeaderSize+int(format) || string(data[:4]) != "DIRC" {
		return indexFile{}, errBadIndex
	}
	version := binary.BigEndian.Uint32(data[4:])
	if version < 2 || version > 4 {
		return indexFile{}, errBadIndex
	}
	body := data[:len(data)-int(format)]
	rest := body[indexHeaderSize:]
	var path []byte
	entryFlags := entryID + int(format)
	for range binary.BigEndian.Uint32(data[8:]) {
		fixed := entryFlags + 2
		if len(rest) > fixed && rest[entryFlags]&flagExtended != 0 {
			fixed += 2
		}
		if len(rest) <= fixed {
			return indexFile{}, errBadIndex
		}
		start, dropped := fixed, len(path)
		if version == 4 {
			// The path is the last one's, less some bytes at its end, plus these.
			var width int
			dropped, width = prefixVarint(rest[fixed:])
			start += width
		}
		length := bytes.IndexByte(rest[start:], 0)
		size := start + length + 1
		if version < 4 {
			size = (size + 7) &^ 7
		}
		if length < 0 || size > len(rest) || dropped < 0 || dropped > len(path) {
			return indexFile{}, errBadIndex
		}
		path = append(path[:len(path)-dropped], rest[start:start+length]...)
		visit(indexEntry{rest[:fixed], rest[entryFlags:fixed], path})
		rest = rest[size:]
	}
	index := indexFile{data: data, format: format, entriesEnd: len(body) - len(rest), extensions: map[string][]byte{}}
	for len(rest) > 0 {
		if len(rest) < 8 || int64(binary.BigEndian.Uint32(rest[4:])) > int64(len(rest)-8) {
			return indexFile{}, errBadIndex
		}
		size := 8 + int(binary.BigEndian.Uint32(rest[4:]))
		index.extensions[string(rest[:4])], rest = rest[:size], rest[size:]
	}
	return index, nil
}

// prefixVarint reads git's own variable-length number. It is -1 if malformed.
func prefixVarint(data []byte) (value, width int) {
	for i, b := range data[:min(len(data), 4)] {
		value = value<<7 | int(b&0x7f)
		if b&0x80 == 0 {
			return value, i + 1
		}
		value++
	}
	return -1, 0
}

// partial reports a split or sparse index, which does not list every file.
func (f indexFile) partial() bool {
	return f.extensions["link"] != nil || f.extensions["sdir"] != nil
}

// whole returns the index as patched.
func (f indexFile) whole() []byte {
	return withChecksum(f.format, f.data[:len(f.data)-int(f.format)])
}

// bare returns the index as patched, without what the user's git remembered of
// the work tree. The cache of tree ids stays. It reuses the index's memory.
func (f indexFile) bare() []byte {
	return withChecksum(f.format, append(f.data[:f.entriesEnd], f.extensions["TREE"]...))
}
