package secrets

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestParametersHideASecretAndGiveItBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := "Zq" + rapid.StringOfN(rapid.RuneFrom([]rune(`ab"\ &<é%$`)), 4, 8, -1).Draw(t, "secret") + "Zq"
		pieces := []string{secret, "${param:", "${param:pw}", "}", "$", " ", `"`, ":", "\n", "pw"}
		for _, encoding := range []string{"|url", "|json", "|form"} {
			spelt, _ := encode(secret, encoding)
			pieces = append(pieces, spelt)
		}
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "text"), "")

		var params Params
		params.Add(map[string]string{"pw": secret})
		stored := params.Parameterise(text)
		filled, missing := Fill(stored, params.Value)
		if strings.Contains(stored, "Zq") || filled != text || missing != nil {
			t.Fatalf("%s\nis stored as %s\nand comes back as %s, lacking %q", text, stored, filled, missing)
		}
	})
}

func TestShortAndNamesakeSecrets(t *testing.T) {
	var params Params
	params.Add(map[string]string{"password": "pass"})
	params.Add(map[string]string{"password": "param"})
	params.AddParams(map[string]string{"count": "1"})
	if got := params.Redact("1 passed: pass, param"); got != "1 passed: ${param:password}, ${param:password_2}" {
		t.Error(got)
	}
}

func TestChecksAndCyclesHideTheSameSpellings(t *testing.T) {
	const secret = "a \"long\" line/of a key&\nits second line, as long"
	var params Params
	params.Add(map[string]string{"key": secret})
	for text, want := range map[string]string{
		`a \"long\" line/of a key&\nits second line, as long`:                          "${param:key|json}",
		"a%20%22long%22%20line%2Fof%20a%20key%26%0Aits%20second%20line%2C%20as%20long": "${param:key|url}",
		"a+%22long%22+line%2Fof+a+key%26%0Aits+second+line%2C+as+long":                 "${param:key|form}",
		"> its second line, as long":                                                   "> ${param:key line 2}",
		`a "long" li…`:                                                                 "${param:key}…",
	} {
		inCheck, inCycle := Conceal(text, map[string]string{"${param:key}": secret}), params.Redact(text)
		if inCheck != want || inCycle != want {
			t.Errorf("%q became %q and %q", text, inCheck, inCycle)
		}
	}
}
