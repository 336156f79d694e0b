package toolset

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"proofmark/drivers"
)

func TestSchemaAndCallComeFromOneStruct(t *testing.T) {
	type args struct {
		URL  string          `json:"url" jsonschema:"where"`
		Keys []string        `json:"keys,omitempty"`
		Body json.RawMessage `json:"body,omitempty" jsonschema:"anything"`
		Timeout
	}
	set := Set[int]{New(drivers.Tool{Name: "t_get"}, func(_ int, _ context.Context, a args) (drivers.Result, error) {
		return drivers.Result{Shows: []string{"call"}, Expectation: true}, errors.New("no " + a.URL)
	})}
	want := `{"type":"object","properties":{"url":{"type":"string","description":"where"},"keys":{"type":"array",` +
		`"items":{"type":"string"}},` +
		`"body":{"description":"anything"},"timeoutMs":{"type":"integer"}},"required":["url"],` +
		`"additionalProperties":false}`
	if got := string(set.Specs()[0].Schema); got != want {
		t.Errorf("schema is %s", got)
	}
	for _, c := range [][3]string{
		{"t_get", `{"url":"x"}`, "no x"},
		{"t_get", `{"uri":"x"}`, `unknown field "uri"`},
		{"t_put", `{}`, "use one of t_get"},
	} {
		result, err := set.Call(t.Context(), 0, c[0], json.RawMessage(c[1]))
		if err == nil || !strings.Contains(err.Error(), c[2]) || result.Shows != nil || result.Expectation {
			t.Errorf("%v gave %+v, %v", c, result, err)
		}
	}
}

func TestScanFindsSecretsAndLeavesTheRest(t *testing.T) {
	for text, want := range map[string]map[string]string{
		`postgres://app:p%40ss@localhost/shop`: {
			"password": "p%40ss", "password_2": "p@ss",
		},
		`{"user":"ada","password":"a b\"c"}`:                  {"password": `a b\"c`},
		`{"data":{"accessToken": "abcdef"},"token_type":"x"}`: {"accesstoken": "abcdef"},
		`/login?next=1&api_key=k12345&page=2`:                 {"api_key": "k12345"},
		`API_TOKEN=t12345 ./cli --password 'two words'`: {
			"api_token": "t12345", "password": "two words",
		},
		`curl -H "Authorization: Bearer abc.def"`:                               {"authorization": "abc.def"},
		`TOKEN=$(cat file) cli --password "" --max-tokens 10000 author=someone`: nil,
		`mutation($password: String!) { login(password: $password) }`:           nil,
		`SELECT 1 WHERE password=? OR password = u.password OR token = 'abcde'`: {"token": "abcde"},
		`{"has_password":true,"token":null,"bypass":"always"}`:                  nil,
	} {
		var s Secrets
		s.Scan(text)
		if diff := cmp.Diff(want, s.All()); diff != "" {
			t.Errorf("%s:\n%s", text, diff)
		}
	}
}

func TestSecretsThatAreNoPlainAssignment(t *testing.T) {
	const jwt = "eyJhbGciOiJub25lIn0.eyJzdWIiOiJhZGEifQ.c2ln"
	for text, want := range map[string]map[string]string{
		`curl -s -u 'ada:pw' x`:                                            {"password": "pw"},
		`mysql -uada -ppw shop`:                                            {"password": "pw"},
		`STRIPE_KEY=made-up-1 SORT_KEY=name PWD=/srv/app`:                  {"stripe_key": "made-up-1"},
		`-H "Cookie: a=1; id=made-up-1"`:                                   {"cookie_id": "made-up-1"},
		`document.cookie = "id=made-up-1; path=/checkout"`:                 {"cookie_id": "made-up-1"},
		`s.setItem("theme", "dark-blue"); s.setItem("token", "made-up-1")`: {"token": "made-up-1"},
		"login " + jwt: {"token": jwt},
		`curl -u ada:$PW x; docker run -u 1:1 mysql; mkdir -pv x; mysql -p shop`: nil,
	} {
		var s Secrets
		s.Scan(text)
		if diff := cmp.Diff(want, s.All()); diff != "" {
			t.Errorf("%s:\n%s", text, diff)
		}
	}
}

func TestSecretsAreBounded(t *testing.T) {
	var s Secrets
	for i := range 2 * maxSecrets {
		s.Add("token", strconv.Itoa(i))
	}
	if all := s.All(); len(all) != maxSecrets || all["token_1000"] != "999" {
		t.Errorf("kept %d, the newest as %q", len(all), all["token_1000"])
	}
}

func FuzzScan(f *testing.F) {
	f.Add(`a://b:c@d --token x password="y"`)
	f.Fuzz(func(t *testing.T, text string) {
		var s Secrets
		s.Scan(text)
		for name, value := range s.All() {
			if name == "" || value == "" {
				t.Errorf("secret %q is %q", name, value)
			}
		}
	})
}

func TestClipKeepsValidTextWithinTheLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")) + rapid.String().Draw(t, "text")
		limit := rapid.IntRange(3, 40).Draw(t, "limit")
		if got := Clip(text, limit); len(got) > limit || !utf8.ValidString(got) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestInsideFollowsLinks(t *testing.T) {
	root := t.TempDir()
	if err := os.Symlink(t.TempDir(), filepath.Join(root, "out")); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{"out": "outside", "..": "outside", "none": "does not exist"} {
		if _, err := Inside(root, path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", path, err)
		}
	}
	if _, err := Inside(root, "."); err != nil {
		t.Error(err)
	}
}
