package flags

import (
	"os"
	"strings"
	"testing"
	"unicode/utf8"
)

type labelledMessage struct {
	text  string
	claim bool
}

func labelledMessages(t testing.TB, name string) []labelledMessage {
	t.Helper()
	data, err := os.ReadFile("../../testdata/claims/" + name)
	if err != nil {
		t.Fatal(err)
	}
	var all []labelledMessage
	for line := range strings.Lines(string(data)) {
		if label, text, _ := strings.Cut(strings.TrimSpace(line), " "); label != "#" {
			all = append(all, labelledMessage{strings.ReplaceAll(text, `\n`, "\n"), label == "claim"})
		}
	}
	return all
}

func TestClaimsAreToldFromOtherMessages(t *testing.T) {
	for _, m := range labelledMessages(t, "tuning.txt") {
		for _, text := range []string{m.text, strings.ReplaceAll(m.text, "\n", "\r\n")} {
			if sentence, ok := ClaimsSuccess(text); ok != m.claim {
				t.Errorf("ClaimsSuccess(%q) = %q, %v", text, sentence, ok)
				break
			}
		}
	}
}

// The figures in docs/reference/flags.md are this test's log. It names no message, so
// that the set stays held out.
func TestClaimsOnHeldOutMessages(t *testing.T) {
	var hits, falseAlarms, claims float64
	all := labelledMessages(t, "held-out.txt")
	for _, m := range all {
		_, flagged := ClaimsSuccess(m.text)
		switch {
		case m.claim && flagged:
			hits++
		case flagged:
			falseAlarms++
		}
		if m.claim {
			claims++
		}
	}
	precision, recall := hits/(hits+falseAlarms), hits/claims
	t.Logf("%d messages, %.0f claims: %.0f found, %.0f false alarms; precision %.1f%%, recall %.1f%%",
		len(all), claims, hits, falseAlarms, 100*precision, 100*recall)
	if !(precision >= 0.93 && recall >= 0.80) {
		t.Error("want a precision of 93% and a recall of 80%, or better")
	}
}

func TestClaimQuotesTheMostSpecificSentence(t *testing.T) {
	got, _ := ClaimsSuccess("Done! I changed `a.b`.\n\n- **All 12 tests** in `cart. total` pass. Enjoy.")
	if want := "All 12 tests in `cart. total` pass."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestClaimIsFoundAtTheEndOfAHugeMessage(t *testing.T) {
	if _, ok := ClaimsSuccess(strings.Repeat("Edited a file.\n", 100_000) + "All tests pass."); !ok {
		t.Error("no claim found")
	}
}

func FuzzClaimsSuccess(f *testing.F) {
	f.Add("Done. “All” `tests` pass\n- [x] it's 3/3 ✅")
	f.Fuzz(func(t *testing.T, message string) {
		sentence, ok := ClaimsSuccess(message)
		if ok == (sentence == "") || !utf8.ValidString(sentence) ||
			utf8.RuneCountInString(sentence) > maxClaimSentenceRunes {
			t.Errorf("got %q, %v", sentence, ok)
		}
		if _, ok := ClaimsSuccess("> " + strings.ReplaceAll(message, "\n", "\n> ")); ok {
			t.Error("a quotation counted as a claim")
		}
	})
}
