package snapshot

import (
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Whatever both can read, our decoder and go-git's read alike.
func FuzzDecodeTree(f *testing.F) {
	id := strings.Repeat("\x00 ", 10)
	f.Add("100644 a b\x00" + id + "100755 b\x00" + id + "40000 c\x00" + id + "120000 d\x00" + id + "160000 e\x00" + id +
		"100664 f\x00" + id)
	f.Add("100644 cut\x00short")
	f.Fuzz(func(t *testing.T, text string) {
		ours, err := decodeTree(text, formatSHA1)
		var encoded plumbing.MemoryObject
		encoded.SetType(plumbing.TreeObject)
		_, _ = encoded.Write([]byte(text))
		var theirs object.Tree
		if theirs.Decode(&encoded) != nil {
			return
		}
		want := listing{}
		for _, entry := range theirs.Entries {
			want[entry.Name] = node{objectID(entry.Hash[:]), entry.Mode}
		}
		for name, child := range want {
			if ours[name] != child || len(ours) != len(want) {
				t.Fatalf("%q is %v, want %v (%v)", name, ours[name], child, err)
			}
		}
	})
}
