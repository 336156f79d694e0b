// Package e2e holds the tests and benchmarks that drive the built binary with
// real programs. They need the build tag e2e, bench or stress; see the Makefile.
//
// Tests that drive a browser or an editor run one at a time, as those starve on a busy machine.
package e2e
