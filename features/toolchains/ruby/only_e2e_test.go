//go:build e2e

package ruby_test

import (
	"testing"

	"proofmark/features/toolchains/conformance"
	"proofmark/protocol"
)

func TestE2EFailedTestsRunByThemselves(t *testing.T) {
	conformance.FailedTestsRunByThemselves(t, "testdata/failing",
		protocol.Check{Command: "rspec"},
		protocol.Check{
			Command: "rake test", Env: map[string]string{"FILES": "test/cart_test.rb", "MT_NO_PLUGINS": "1"},
		},
		protocol.Check{Command: "rake test", Env: map[string]string{"FILES": "test/unit.rb"}},
	)
}
