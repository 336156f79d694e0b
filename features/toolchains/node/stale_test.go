package node

import (
	"strings"
	"testing"
)

func TestVersionRanges(t *testing.T) {
	for allowed, versions := range map[string][2]string{
		"^1.2.3": {"1.2.3 1.9.0", "1.2.2 2.0.0"}, "^0.2.3": {"0.2.9", "0.3.0"}, "^0.0.3": {"0.0.3", "0.0.4"},
		"~1.2": {"1.2.9", "1.3.0"},
		"1.x":  {"1.5.0", "2.0.0"}, "1.2.3": {"1.2.3", "1.2.4"}, ">= 2 <4": {"2.0.0 3.9.0", "1.9.0 4.0.0"},
		"1 - 2.3":  {"2.3.9", "2.4.0"},
		"^1 || ^3": {"1.1.0 3.0.0", "2.0.0"}, "*": {"0.0.1", ""}, "latest": {"5.0.0", ""},
		"^2.0.0-rc.1": {"2.0.0-rc.2 2.1.0", "1.0.0"},
	} {
		for i, list := range versions {
			for version := range strings.FieldsSeq(list) {
				if satisfies(version, allowed) != (i == 0) {
					t.Errorf("%s in %q: got %v", version, allowed, i != 0)
				}
			}
		}
	}
}
