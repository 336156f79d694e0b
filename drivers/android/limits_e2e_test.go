//go:build e2e && unix

package android

import (
	"strings"
	"testing"
)

func TestE2EAnADBThatHangsIsEnded(t *testing.T) {
	if _, err := standIn(t, "exec sleep 600").run(t.Context()); err == nil ||
		!strings.Contains(err.Error(), "did not answer within 30s") {
		t.Error(err)
	}
}
