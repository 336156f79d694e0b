// Package golang is the toolchain of Go modules.
//
// discover.go finds a module's checks. observe.go asks `go list` which files a run builds, and
// reach.go matches that with the tests that ran. output.go and output_events.go parse the output of
// `go test`. cache.go and doubt.go decide when a pass cannot be trusted, lines.go measures
// coverage, follow.go observes a cycle's `go run`, and trials.go removes one function's change for
// a trial. Package judge defines the terms.
package golang

import (
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

// Toolchain returns the Go toolchain.
func Toolchain() toolchains.Toolchain {
	return toolchains.Toolchain{
		Language:   describeLanguage(),
		Ecosystems: []discover.Ecosystem{golang()},
		Dialect:    dialect(),
		Runners:    runners(),
		Trials:     trials(),
		Prepare:    prepare,
		Observe:    observe,
		Expect:     expect,
		Follow:     follow,
		Measures:   measures,
		Doubt:      doubt,
		Only:       only,
		Problem:    problem,

		ReportedName: reportedName,
	}
}

func runners() []toolchains.Runner {
	return []toolchains.Runner{
		{
			Names: []string{"go"}, Task: toolchains.FirstWordTask, Install: install, FailsInOutput: true,
			Observed: true, Settings: []string{"go.mod", "go.sum", "go.work", "go.work.sum"},
			Plain: "-v -json -race -cover -failfast -fullpath", Folder: "-C",
			Valued: "-count -timeout -p -parallel -shuffle -covermode -coverprofile -coverpkg",
		},
		{Names: []string{"gofmt"}, Install: install},
		{Names: []string{"gotestsum"}, Observed: true},
		{Names: []string{"golangci-lint"}, Settings: []string{".golangci.*"}},
		{Names: []string{"staticcheck"}, Settings: []string{"staticcheck.conf"}},
	}
}

const install = "install Go from https://go.dev/dl"

func problem(p toolchains.Place, _ protocol.Check, missing output.Missing) string {
	if missing.Kind != output.MissingSetup {
		return ""
	}
	switch missing.Name {
	case "go":
		return p.Fetch("go mod download")
	default:
		return "the installed Go is older than go.mod asks for: install a newer one from https://go.dev/dl"
	}
}
