package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestAFileGivesTwentyWarningsAtMost(t *testing.T) {
	var keys []string
	for i := range 21 {
		keys = append(keys, fmt.Sprintf(`"unknown%d": 1`, i))
	}
	equal(t, len(load(t, trusted(t, files{projectFile: "{" + strings.Join(keys, ",") + "}"})).Warnings), 20)
}

func TestAChecksNameIsAtMost200Bytes(t *testing.T) {
	for size, refused := range map[int]bool{200: false, 201: true} {
		_, err := Set(trusted(t, files{}), Local, "verification.checks",
			fmt.Sprintf(`[{"name": %q, "command": "true"}]`, strings.Repeat("n", size)))
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "longer than 200 bytes") {
			t.Errorf("%d bytes: %v", size, err)
		}
	}
}
