package browser

import (
	"slices"
	"strings"
)

// secretName returns the parameter for a field so labelled, or "" if it holds no secret.
func secretName(label string) string {
	label = strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(label))
	for _, kind := range []struct{ name, words string }{
		{"password", "password passwd passphrase passcode pwd"},
		{
			"token",
			"token secret apikey accesskey privatekey credential authorization signature jwt sessionid onetimecode",
		},
		{"card", "ccnumber cardnumber cccsc cvv cvc"},
	} {
		for word := range strings.FieldsSeq(kind.words) {
			if strings.Contains(label, word) {
				return kind.name
			}
		}
	}
	return ""
}

// withholdText keeps the text of a fill out of the record until its field is
// known to hold no secret: a call that fails may never find the field.
func (s *step) withholdText() {
	const withheld = "(withheld)"
	s.filling, s.rewritten = slices.Clone(s.args.Fields), true
	for i := range s.args.Fields {
		s.args.Fields[i].Text = withheld
	}
	if s.args.Text != nil {
		s.filling, s.args.Text = append(s.filling, field{s.args.Target, *s.args.Text}), new(withheld)
	}
	for _, f := range s.filling {
		if name := secretName(f.Target); name != "" {
			s.secrets.Add(name, f.Text)
		}
	}
}
