package output

import "strings"

var (
	// Turborepo's "web:test: ", pnpm's "packages/web test: ", Yarn's "[web]: "
	// and concurrently's "[0] " are distinct enough to be known on sight.
	turboPrefix   = Pattern(":test", `^([@\w./-]+):test[\w:-]*:(?: |$)`)
	pnpmPrefix    = Pattern(" test", `^([@\w.-]+/[\w./-]+) test[\w:-]*:(?: |$)`)
	bracketPrefix = Pattern("]", `^\[(?:(\d\d?)\]|([@\w./-]+)\]:)(?: |$)`)
	// Others are learnt from the line with which a task starts.
	turboStart  = Pattern(": cache ", `^(([@\w./-]+):[\w:-]+): cache (?:miss|hit|bypass)`)
	pnpmStart   = Pattern("$ ", `^(([@\w./-]+) [\w:-]+)\$ `)
	nxStart     = Pattern("> nx run ", `^> nx run (([@\w./-]+)):`)
	scriptStart = Pattern(": > ", `^(([@\w./-]+)(?: [\w:-]+)?): > \S`)
)

// prefixes maps what monorepo tools and wrappers put before each line of a task, less
// any colon, to the task's package, folder or name.
type prefixes map[string]string

// cut returns the task that a line belongs to, if any, and the line without its prefix.
func (known prefixes) cut(line string, dialects []Dialect) (label, text string) {
	for i := range dialects {
		if start := dialects[i].TaskStart; start != nil {
			if m := start.Match(line); m != nil && len(known) < maxStreams && len(m[1]) < MaxText {
				known["["+m[1]+"]"] = strings.Clone(m[1])
			}
		}
	}
	if end := strings.IndexByte(line, ']'); end > 0 && known[line[:end+1]] != "" {
		return known[line[:end+1]], strings.TrimPrefix(line[end+1:], " ")
	}
	for _, start := range [...]*LinePattern{turboStart, pnpmStart, nxStart, scriptStart} {
		if m := start.Match(line); m != nil && len(known) < maxStreams && len(m[1]) < MaxText {
			known[strings.Clone(m[1])] = strings.Clone(m[2])
		}
	}
	if len(known) > 0 {
		prefix, rest, found := strings.Cut(line, ": ")
		if !found {
			prefix, found = strings.CutSuffix(line, ":")
		}
		if label, ok := known[prefix]; ok && found {
			return label, rest
		}
	}
	for _, prefix := range [...]*LinePattern{turboPrefix, pnpmPrefix, bracketPrefix} {
		if m := prefix.Match(line); m != nil {
			return Clip(strings.Join(m[1:], ""), MaxText), line[len(m[0]):]
		}
	}
	return "", line
}
