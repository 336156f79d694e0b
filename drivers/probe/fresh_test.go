package probe

import (
	"slices"
	"testing"
)

func TestADevServersOwnOutputIsNeverOldCode(t *testing.T) {
	loaded := []Loaded{{File: "web/.next/server/page.js"}, {File: "dist/server.js"}}
	if old := (loadedVersions{}).outdated(t.TempDir(), loaded); !slices.Equal(old, []string{"dist/server.js"}) {
		t.Error(old)
	}
}
