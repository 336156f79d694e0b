package secrets

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"proofmark/protocol"
)

func TestConcealKnowsEachSpelling(t *testing.T) {
	secrets := map[string]string{
		"${param:token}": "s3cr3t/value", "${param:key}": "the first line of a key\nthe second line of a key\n",
	}
	for text, want := range map[string]string{
		"a s3cr3t/value b":           "a ${param:token} b",
		"?t=s3cr3t%2Fvalue":          "?t=${param:token|url}",
		"cut at s3cr3t/v… and s3c…":  "cut at ${param:token}… and s3c…",
		"> the second line of a key": "> ${param:key line 2}",
		"s3cr3t alone":               "s3cr3t alone",
	} {
		if got := Conceal(text, secrets); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestRevealUndoesConcealAndTheOriginalIsUntouched(t *testing.T) {
	secrets := map[string]string{"${param:pass}": "test"}
	checks := func() []protocol.Check {
		return []protocol.Check{
			{ID: "custom:test", Kind: protocol.KindTest, Argv: []string{"-ptest"},
				Env: map[string]string{"id": "test"}},
		}
	}
	original := checks()
	hidden := Conceal(original, secrets)
	if c := hidden[0]; c.ID != "custom:test" || c.Kind != protocol.KindTest || c.Argv[0] != "-p${param:pass}" ||
		c.Env["id"] != "${param:pass}" {
		t.Errorf("concealed as %+v", c)
	}
	if diff := cmp.Diff(checks(), original) +
		cmp.Diff(checks(), Reveal(protocol.Settings{Checks: hidden}, secrets).Checks); diff != "" {
		t.Error(diff)
	}
}

type closer struct{ strings.Builder }

func (*closer) Close() error { return nil }

func TestAStreamIsConcealedAsItsWholeTextWouldBe(t *testing.T) {
	word := func(least, most int) *rapid.Generator[string] {
		return rapid.StringOfN(rapid.SampledFrom([]rune("ab")), least, most, -1)
	}
	rapid.Check(t, func(t *rapid.T) {
		secrets := map[string]string{"${1}": word(1, 5).Draw(t, "one"), "${2}": word(1, 5).Draw(t, "two")}
		chunks := rapid.SliceOf(word(0, 6)).Draw(t, "chunks")
		var out closer
		w := NewWriter(&out, secrets)
		for _, chunk := range chunks {
			_, _ = w.Write([]byte(chunk))
		}
		if want := Conceal(strings.Join(chunks, ""), secrets); w.Close() != nil || out.String() != want {
			t.Fatalf("got %q, want %q", out.String(), want)
		}
	})
}

func TestKnownKeepsASecretThatChangedOrWent(t *testing.T) {
	var known Known
	for _, value := range []string{"first", "second", "second", "first", "third"} {
		known.Add(map[string]string{"${param:token}": value})
	}
	known.Add(nil)
	if got := Conceal("third first second",
		known.All()); got != "${param:token} ${param:token before} ${param:token before before}" {
		t.Error(got)
	}
}
