// Package cargo is the toolchain of Rust crates.
package cargo

import (
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

// Toolchain returns the toolchain.
func Toolchain() toolchains.Toolchain {
	return toolchains.Toolchain{
		Language:   describeLanguage(),
		Ecosystems: []discover.Ecosystem{cargo()},
		Dialect:    dialect(),
		Runners:    runners(),
		Trials:     trials(),
		Doubt:      doubt,
		Problem:    problem,
		Observe:    observe,
		Expect:     expect,
		Only:       only,
	}
}

func runners() []toolchains.Runner {
	return []toolchains.Runner{
		{
			Names: []string{"cargo"}, Task: toolchains.FirstWordTask, Install: install,
			Members: map[string]string{"cargo": "-p --package"},
			Plain:   "-q --quiet -v --verbose --locked --offline --frozen --no-fail-fast --nocapture --show-output",
			Valued:  "--color -j --jobs --test-threads", Observed: true,
		},
		// Cargo.toml and Cargo.lock are not listed as Settings, or a pass of `cargo fmt` would prove a
		// change to them. The observer lists them among the opened files instead.
		{Names: []string{"cargo-clippy"}, Settings: []string{"clippy.toml", ".clippy.toml"}},
		{Names: []string{"cargo-fmt"}, Settings: []string{"rustfmt.toml", ".rustfmt.toml"}},
		{Names: []string{"rustc"}, Install: install, TestsOrCompiles: true},
	}
}

const install = "install Rust from https://rustup.rs"

func problem(p toolchains.Place, _ protocol.Check, missing output.Missing) string {
	if missing.Kind != output.MissingSetup {
		return ""
	}
	switch missing.Name {
	case "cargo":
		return p.Fetch("cargo fetch")
	default:
		return "a Cargo subcommand is not installed: add it with `rustup component add` or `cargo install`"
	}
}
