package node

import "proofmark/features/toolchains/output"

var (
	// Turborepo's "web:test: ", pnpm's "packages/web test: ", Yarn's "[web]: "
	// and concurrently's "[0] " are distinct enough to be known on sight.
	turboPrefix   = output.Pattern(":test", `^([@\w./-]+):test[\w:-]*:(?: |$)`)
	pnpmPrefix    = output.Pattern(" test", `^([@\w.-]+/[\w./-]+) test[\w:-]*:(?: |$)`)
	bracketPrefix = output.Pattern("]", `^\[(?:(\d\d?)\]|([@\w./-]+)\]:)(?: |$)`)
	// Others are learnt from the line with which a task starts.
	turboStart  = output.Pattern(": cache ", `^(([@\w./-]+):[\w:-]+): cache (?:miss|hit|bypass)`)
	pnpmStart   = output.Pattern("$ ", `^(([@\w./-]+) [\w:-]+)\$ `)
	scriptStart = output.Pattern(": > ", `^(([@\w./-]+)(?: [\w:-]+)?): > \S`)
)

// withPrefixes teaches a dialect what the tools that run many packages' scripts put before each line.
func withPrefixes(d output.Dialect) output.Dialect {
	d.Prefixes = []*output.LinePattern{turboPrefix, pnpmPrefix, bracketPrefix}
	d.PrefixStarts = []*output.LinePattern{turboStart, pnpmStart, scriptStart}
	return d
}
