package snapshot

import (
	"encoding/binary"
	"hash/adler32"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"proofmark/features/bug"
)

// statCache remembers the version of each dirty file, keyed by a digest of its path, its stamp and
// all else that decides how git would record it. It is stored among the objects, so that it is
// removed with them, and Prune keeps its blobs.
type statCache struct {
	known map[objectID]node // from the last snapshot
	used  map[objectID]node // by this one
}

// The file is statCacheHeader, a run of records, then a checksum. A record is a
// key, a mode, the length of an id, and the id.
const (
	statCacheHeader = "stat cache 2\n"
	recordMode      = int(formatSHA1)
	recordID        = recordMode + 5
)

func statCacheFile(s *store) string { return filepath.Join(s.dir, "stats") }

// loadStatCache takes a damaged file for an empty one.
func loadStatCache(s *store) *statCache {
	cache := &statCache{known: map[objectID]node{}, used: map[objectID]node{}}
	data, _ := os.ReadFile(statCacheFile(s))
	end := len(data) - adler32.Size
	if end < 0 || adler32.Checksum(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return cache
	}
	rest, ok := strings.CutPrefix(string(data[:end]), statCacheHeader)
	for ok && len(rest) >= recordID && len(rest) >= recordID+int(rest[recordID-1]) {
		size := recordID + int(rest[recordID-1])
		mode := filemode.FileMode(binary.BigEndian.Uint32([]byte(rest[recordMode:recordID])))
		cache.known[objectID(rest[:recordMode])], rest = node{objectID(rest[recordID:size]), mode}, rest[size:]
	}
	return cache
}

func (c *statCache) remember(key objectID, version node) {
	if !key.IsZero() && version.exists() {
		c.used[key] = version
	}
}

// save forgets the files that a complete snapshot did not meet.
func (c *statCache) save(s *store, complete bool) {
	if !complete {
		maps.Copy(c.used, c.known)
	}
	if maps.Equal(c.used, c.known) {
		return
	}
	data := []byte(statCacheHeader)
	for key, version := range c.used {
		data = binary.BigEndian.AppendUint32(append(data, key...), uint32(version.mode))
		data = append(append(data, byte(len(version.id))), version.id...)
	}
	// Without the cache, the next snapshot is only slower.
	bug.Log("save the stat cache",
		s.writeAtomically(statCacheFile(s), binary.BigEndian.AppendUint32(data, adler32.Checksum(data))))
}
