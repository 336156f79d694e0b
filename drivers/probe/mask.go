package probe

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"proofmark/drivers/toolset"
)

const (
	masked = "[masked]"
	// A shorter secret would match ordinary text.
	shortestSecret = 6
	keptSecrets    = 256
)

// masker hides the target's secrets from the model too, which has no use for
// them. It knows one by the name beside it, by its form, or because the same
// value has been seen under such a name.
type masker struct {
	// label matches a name up to where its value starts, in a literal or a list of pairs.
	label, labelled *regexp.Regexp
	// forms match a secret with their one group.
	forms []*regexp.Regexp
	known []string
}

func newMasker() *masker {
	return &masker{
		label: regexp.MustCompile(`([\w-]+)(?:\\?["']?[ \t]*(?:=>|[:=])|["'],)[ \t]*`),
		// A value that was cut short has no closing quote.
		labelled: regexp.MustCompile(
			`^(?:b?"(?:\\.|[^"\\\n])*"?|b?'(?:\\.|[^'\\\n])*'?|\\".*?\\"|\[[^\]\n]*\]?|\{[^}\n]*\}?|[^\s&,;)}\]"']+)`),
		forms: []*regexp.Regexp{
			regexp.MustCompile(`(?i)(?:authorization|cookie):[ \t]*([^\s"'\[{][^"'\n]*)`),
			regexp.MustCompile(`\b(?:Bearer|Basic) ([\w.~+/=-]{8,})`),
			regexp.MustCompile(`://[^\s/:@]*:([^\s/@]+)@`),
			regexp.MustCompile(`\b(eyJ[\w-]{8,}\.[\w.-]+|(?:sk|gh[pousr]|xox[abp])[_-][\w-]{16,}|AKIA[A-Z0-9]{16})`),
			regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----(.+)`),
		},
	}
}

// isSecret goes by the last name in an expression such as headers["cookie"].
func isSecret(v Variable) bool {
	name := strings.TrimRight(v.Name, `"'`+"`]) ")
	lower := strings.TrimSuffix(strings.ToLower(name), "s")
	return (toolset.Sensitive(name) || strings.HasSuffix(lower, "cookie") || strings.HasSuffix(lower, "secret")) &&
		!saysNothing(v.Value)
}

// saysNothing knows the values that show only whether there is a secret.
func saysNothing(value string) bool {
	return strings.HasPrefix(value, "<error") ||
		slices.Contains([]string{"", "none", "null", "undefined", "true", "false", masked},
			strings.ToLower(unquote(value)))
}

func unquote(value string) string {
	if strings.HasPrefix(value, "b'") || strings.HasPrefix(value, `b"`) {
		value = value[1:]
	}
	return strings.Trim(value, `"'`)
}

func (m *masker) learn(secret string) {
	secret = unquote(secret)
	if len(secret) < shortestSecret || strings.Contains(masked, secret) || slices.Contains(m.known, secret) {
		return
	}
	if m.known = append(m.known, secret); len(m.known) > keptSecrets {
		m.known = m.known[1:]
	}
	if scheme, token, ok := strings.Cut(secret, " "); ok && (scheme == "Bearer" || scheme == "Basic") {
		m.learn(token)
	}
}

func (m *masker) learnFrom(variables []Variable) {
	for _, v := range variables {
		if isSecret(v) {
			m.learn(v.Value)
		}
	}
}

// value returns a variable's value, fit to show on one line.
func (m *masker) value(v Variable) string {
	if isSecret(v) {
		return masked
	}
	return toolset.Clip(strings.ReplaceAll(m.mask(v.Value), "\n", " "), longestValue)
}

// mask returns the target's text, fit to show.
func (m *masker) mask(text string) string {
	text = plain(text)
	for _, form := range m.forms {
		for _, at := range slices.Backward(form.FindAllStringSubmatchIndex(text, -1)) {
			if !saysNothing(text[at[2]:at[3]]) {
				text = text[:at[2]] + masked + text[at[3]:]
			}
		}
	}
	for _, at := range slices.Backward(m.label.FindAllStringSubmatchIndex(text, -1)) {
		if value := m.labelled.FindString(text[at[1]:]); isSecret(Variable{text[at[2]:at[3]], value}) {
			text = text[:at[1]] + masked + text[at[1]+len(value):]
		}
	}
	for _, secret := range m.known {
		text = strings.ReplaceAll(text, secret, masked)
	}
	return text
}

// plain drops what a terminal would act on.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, ansi.Strip(strings.ToValidUTF8(text, "\uFFFD")))
}
