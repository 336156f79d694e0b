package snapshot

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// objectID is the raw bytes of a git object's id. go-git's type has one length
// for a whole program, and a repository may use either of two.
type objectID string

const noID objectID = ""

func (id objectID) IsZero() bool   { return id == noID }
func (id objectID) String() string { return hex.EncodeToString([]byte(id)) }

// hashFormat is a repository's hash function, known by the length of its ids.
type hashFormat int

const (
	formatSHA1   hashFormat = sha1.Size
	formatSHA256 hashFormat = sha256.Size
)

func (id objectID) format() hashFormat { return hashFormat(len(id)) }

func (f hashFormat) newHash() hash.Hash {
	if f == formatSHA256 {
		return sha256.New()
	}
	return sha1.New()
}

// hashObject returns the id that git gives to an object.
func (f hashFormat) hashObject(kind plumbing.ObjectType, data []byte) objectID {
	h := f.newHash()
	fmt.Fprintf(h, "%s %d\x00", kind, len(data))
	h.Write(data)
	return objectID(h.Sum(nil))
}

func isID(text string) bool {
	raw, err := hex.DecodeString(text)
	return err == nil && (len(raw) == sha1.Size || len(raw) == sha256.Size)
}

// idOf returns noID for git's id of all zeros, and for text that is no id.
func idOf(text string) objectID {
	if !isID(text) || strings.Trim(text, "0") == "" {
		return noID
	}
	raw, _ := hex.DecodeString(text) // isID has decoded it once
	return objectID(raw)
}

func parseID(text string) (objectID, error) {
	id := idOf(text)
	if id.IsZero() {
		return noID, fmt.Errorf("%q is no object id: %w", text, ErrMissing)
	}
	return id, nil
}

// emptyTree is the raw form of EmptyTree, which stands for no files in either format.
const emptyTree objectID = "\x4b\x82\x5d\xc6\x42\xcb\x6e\xb9\xa0\x60\xe5\x4b\xf8\xd6\x92\x88\xfb\xee\x49\x04"

// digest makes one key of several values.
func digest(parts ...any) objectID {
	return formatSHA1.hashObject(plumbing.BlobObject, fmt.Appendf(nil, "%#v", parts))
}
