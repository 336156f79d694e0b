package render

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestNoTextBecomesAnOrderInALog(t *testing.T) {
	parts := rapid.SliceOf(rapid.SampledFrom([]string{
		":", "::", "#", "##", "[", "vso[", "teamcity[", " ", "\t", "\u00a0", "\n", "\r", "a",
	}))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(parts.Draw(t, "parts"), "")
		encoded, _ := json.Marshal(text)
		var decoded string
		if err := json.Unmarshal([]byte(InertJSON(string(encoded))), &decoded); err != nil || decoded != text {
			t.Fatalf("JSON now says %q: %v", decoded, err)
		}
		for line := range strings.FieldsFuncSeq(Inert(text)+"\n"+InertJSON(string(encoded)), func(r rune) bool {
			return r == '\n' || r == '\r'
		}) {
			if strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") ||
				strings.Contains(line, "##vso[") {
				t.Fatalf("the line %q is an order", line)
			}
		}
	})
	if name := "suite::case"; Inert(name) != name {
		t.Errorf("a name became %q", Inert(name))
	}
}
