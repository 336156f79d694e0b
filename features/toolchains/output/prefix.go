package output

import "strings"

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
		for _, start := range dialects[i].PrefixStarts {
			if m := start.Match(line); m != nil && len(known) < maxStreams && len(m[1]) < MaxText {
				known[strings.Clone(m[1])] = strings.Clone(m[2])
			}
		}
	}
	if end := strings.IndexByte(line, ']'); end > 0 && known[line[:end+1]] != "" {
		return known[line[:end+1]], strings.TrimPrefix(line[end+1:], " ")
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
	for i := range dialects {
		for _, prefix := range dialects[i].Prefixes {
			if m := prefix.Match(line); m != nil {
				return Clip(strings.Join(m[1:], ""), MaxText), line[len(m[0]):]
			}
		}
	}
	return "", line
}
