//go:build e2e

package php_test

import (
	"testing"

	"proofmark/features/toolchains/conformance"
	"proofmark/protocol"
)

func TestE2EFailedTestsRunByThemselves(t *testing.T) {
	conformance.FailedTestsRunByThemselves(t, "testdata/failing",
		protocol.Check{Command: "phpunit"},
		protocol.Check{Command: "composer test", Script: "phpunit"},
	)
}
