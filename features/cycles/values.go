package cycles

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// uniqueName stands for a value that no other session or replay has. With a number after it, it is another.
const uniqueName = "unique"

var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{([^{}"\\]+)\}\}`) })

// values holds what {{name}} stands for in the calls of one session or replay, on any platform.
// The zero value is empty and safe for concurrent use.
type values struct {
	mu    sync.Mutex
	saved map[string]string
	// unique holds the generated values, by name.
	unique map[string]string
}

func (v *values) keep(saved map[string]string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if saved != nil {
		v.saved = maps.Clone(saved)
	}
}

// expand puts in the values. restore turns a driver's rewritten arguments back into ones that refer to them.
func (v *values) expand(
	args json.RawMessage,
) (expanded json.RawMessage, restore func(json.RawMessage) json.RawMessage) {
	v.mu.Lock()
	defer v.mu.Unlock()
	written := map[string]string{}
	expanded = mapStrings(args, func(text string) string {
		filled := reference().ReplaceAllStringFunc(text, v.valueOf)
		if filled != text {
			written[filled] = text
		}
		return filled
	})
	// A generated value can also appear elsewhere, such as in the name of the row that it created.
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(v.unique)) {
		pairs = append(pairs, v.unique[name], "{{"+name+"}}")
	}
	return expanded, func(args json.RawMessage) json.RawMessage {
		unique := strings.NewReplacer(pairs...)
		return mapStrings(args, func(text string) string {
			// A driver may have cut the server's address off a URL.
			for filled, original := range written {
				if head, ok := strings.CutSuffix(filled, text); ok && text != "" && strings.HasPrefix(original, head) {
					if head == "" || strings.Contains(head, "://") && text[0] == '/' {
						return original[len(head):]
					}
				}
			}
			return unique.Replace(text)
		})
	}
}

func (v *values) valueOf(written string) string {
	name := written[2 : len(written)-2]
	if value, ok := v.saved[name]; ok {
		return value
	}
	if strings.TrimRight(name, "0123456789") != uniqueName {
		return written
	}
	if v.unique == nil {
		v.unique = map[string]string{}
	}
	if v.unique[name] == "" {
		v.unique[name] = "u" + strings.ToLower(rand.Text()[:7])
	}
	return v.unique[name]
}

// unsaved returns a {{name}} that is left unexpanded in an address or a header, where it cannot be
// intended as text.
func unsaved(args json.RawMessage) string {
	type request struct {
		URL     string
		Headers map[string]string
	}
	var given struct {
		request
		Request request
	}
	_ = json.Unmarshal(args, &given) // Other tools have no such arguments.
	return reference().FindString(string(compact([]request{given.request, given.Request})))
}
