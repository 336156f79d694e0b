package ruby_test

import (
	"testing"

	"proofmark/features/checks"
	"proofmark/features/toolchains/builtin"
	"proofmark/protocol"
)

func TestAnAgentsLinesAreRunsOrAttempts(t *testing.T) {
	root := t.TempDir()
	for _, c := range []struct {
		check, line string
		whole       bool
	}{
		{"bundle exec rspec", "bin/rspec --format documentation", true},
		{"bundle exec rspec", "bundle exec rspec spec/cart_spec.rb:4", false},
		{"bundle exec rspec", "rspec --dry-run", false},
		{"ruby bin/rails test", "bin/rails test", true},
		{"ruby bin/rails test", "bundle exec rails test test/models", false},
		{"bundle exec rake test", "rake test TEST=test/cart_test.rb", false},
		{"bundle exec rake test", "bundle exec ruby -Itest test/cart_test.rb", false},
	} {
		check := protocol.Check{ID: "test", Kind: protocol.KindTest, Command: c.check, Cwd: "."}
		call := checks.Recognise(builtin.All(), []protocol.Check{check}, root, root, c.line)
		if len(call.Attempts) != 1 || (len(call.Checks) == 1) != c.whole {
			t.Errorf("%s: got %+v, want an attempt that is whole: %v", c.line, call, c.whole)
		}
	}
}
