package browser

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"proofmark/drivers/sourcemap"
)

// place matches the end of a stack's line: a script's address, a line and a column.
var place = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)[a-z][a-z-]*://\S+?:(\d+):(\d+)\b`) })

// inSource rewrites the places in stacks as the workspace's files and lines, where a source map tells them.
func (s *step) inSource(ctx context.Context, text string) string {
	if s.tab == nil || !place().MatchString(text) {
		return text
	}
	workspace, page := sourcemap.NewWorkspace(s.host.Root), s.tab.state().url
	loaded := map[string]*sourcemap.Map{}
	return place().ReplaceAllStringFunc(text, func(at string) string {
		numbers := place().FindStringSubmatch(at)
		address := strings.TrimSuffix(at, ":"+numbers[1]+":"+numbers[2])
		m, tried := loaded[address]
		if mapURL := s.log.mapOf(address); !tried && mapURL != "" {
			fetch := func(address string) ([]byte, error) { return fetchMap(ctx, address, page) }
			// Without it the place stays as it is.
			m, _ = workspace.Load(sourcemap.Script{URL: address, MapURL: mapURL, Fetch: fetch})
			loaded[address] = m
		}
		line, _ := strconv.Atoi(numbers[1])
		column, _ := strconv.Atoi(numbers[2])
		if m != nil {
			if source, original, ok := m.Original(sourcemap.Position{Line: line, Column: column - 1}); ok &&
				source.Path != "" {
				return fmt.Sprintf("%s:%d", source.Path, original.Line)
			}
		}
		return at
	})
}

// noteMap remembers where a script's source map is.
func (l *pageLog) noteMap(script, mapURL string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.maps == nil {
		l.maps = map[string]string{}
	}
	if mapURL != "" && len(l.maps) < maxScripts && !strings.Contains(script, "/node_modules/") {
		l.maps[script] = mapURL
	}
}

func (l *pageLog) mapOf(script string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.maps[script]
}

// origin returns the first line of an error's stack, or "".
func (l *pageLog) origin(sighting string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.errors {
		if _, stack, ok := strings.Cut(e.text, "\n    at "); ok && headline(e.text) == sighting {
			first, _, _ := strings.Cut(stack, "\n")
			return "\n    at " + first
		}
	}
	return ""
}
