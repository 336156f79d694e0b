package browser

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestPatternsMatchAFrontEndAlone(t *testing.T) {
	for want, paths := range map[bool][]string{
		true: {"index.html", "src/App.tsx", "src/Cart.vue", "styles/main.scss", "public/app.js",
			"internal/web/static/app.js",
			"frontend/src/store.ts", "src/app/cart.component.ts", "app/views/cart.html.erb", "web/src/api.ts"},
		false: {"cart/total.go", "web/handler.go", "src/index.ts", "src/client/http.ts", "lib/parse.js", "server.js",
			"server/routes/cart.ts", "pages/api/cart.ts", "src/ui/prompt.ts", "app/main.py", "package.json"},
	} {
		for _, path := range paths {
			if got := slices.ContainsFunc(Platform().Patterns, func(p string) bool {
				return doublestar.MatchUnvalidated(p, path)
			}); got != want {
				t.Errorf("%s: matched = %v", path, got)
			}
		}
	}
}

func TestToolListIsSmallAndEveryArgumentIsRead(t *testing.T) {
	list, err := json.Marshal(Platform().Tools())
	if err != nil || len(list) > 7000 {
		t.Fatalf("%d bytes, %v", len(list), err)
	}
	t.Logf("%d bytes", len(list))
	for _, tool := range Platform().Tools() {
		var schema struct {
			Properties map[string]struct{ Type string }
		}
		if err := json.Unmarshal(tool.Schema, &schema); err != nil {
			t.Fatal(err)
		}
		for name, property := range schema.Properties {
			given := `{"` + name + `":` +
				map[string]string{"string": `"a"`, "integer": "1", "boolean": "true", "array": `["a"]`}[property.Type] +
				"}"
			if name == "fields" {
				given = `{"fields":[{"target":"a","text":"b"}]}`
			}
			var read arguments
			err := json.Unmarshal([]byte(given), &read)
			if again, _ := json.Marshal(read); err != nil || string(again) != given {
				t.Errorf("%s: %s came back as %s (%v)", tool.Name, given, again, err)
			}
		}
	}
}

func TestLocatorsSurviveWriting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.Custom(func(t *rapid.T) part {
			p := part{role: rapid.StringMatching(`[a-zA-Z]+`).Draw(t, "role"), named: rapid.Bool().Draw(t, "named")}
			if p.named {
				p.name = rapid.String().Draw(t, "name")
			}
			return p
		})
		want := locator{
			parts.Draw(t, "part"), rapid.SliceOfN(parts, 0, 3).Draw(t, "scopes"), rapid.IntRange(0, 99).Draw(t, "nth"),
		}
		if got, ok := parseLocator(want.String()); !ok || got.part != want.part || got.nth != want.nth ||
			!slices.Equal(got.scopes, want.scopes) {
			t.Fatalf("%s came back as %v", want, got)
		}
	})
}

func FuzzTargetsAndKeys(f *testing.F) {
	for _, seed := range []string{
		`button "Save" #2`, `link "a" in row "b" in main`, `a[title="x"]`, "div #id", "Control++", "Shift+é", "+",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if l, ok := parseLocator(text); ok {
			if again, _ := parseLocator(l.String()); !reflect.DeepEqual(again, l) || isRef(text) {
				t.Fatalf("%q is %v, then %v", text, l, again)
			}
		}
		if events, err := chord(text); err == nil && (len(events) == 0 || len(events)%2 != 0) {
			t.Fatalf("%q leaves a key down", text)
		}
	})
}

func TestErrorsAreNamedByTheirOwnWords(t *testing.T) {
	for text, want := range map[string][]string{
		"TypeError: cart.total is not a function\n  at a.js:1": {
			"TypeError", "cart.total is not a function", "cart.total is not a",
		},
		"Failed to save: 409": {"Failed to save: 409", "Failed to save"},
		"Warning: bad key":    {"Warning: bad key"},
		"Error: boom":         {"boom"},
	} {
		if diff := cmp.Diff(want, keysOf(text)); diff != "" {
			t.Errorf("%s: %s", text, diff)
		}
	}
}

func TestAvailableSaysWhatToDo(t *testing.T) {
	for want, options := range map[string]map[string]string{
		"true or false":    {"headless": "maybe"},
		"names no program": {"executable": filepath.Join(t.TempDir(), "chrome")},
	} {
		if err := Platform().Available(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v", options, err)
		}
	}
}

func TestOnlyOldProfilesOfDeadOwnersAreRemoved(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir)
	const dead = "99999999"
	live := strconv.Itoa(os.Getpid())
	kept := map[string]bool{dead + "-old": false, dead + "-new": true, live + "-old": true}
	for name := range kept {
		profile := filepath.Join(dir, profilePrefix+name)
		if err := os.Mkdir(profile, 0o700); err != nil {
			t.Fatal(err)
		}
		if strings.HasSuffix(name, "old") {
			_ = os.Chtimes(profile, time.Time{}, time.Now().Add(-2*time.Hour))
		}
	}
	removeAbandonedProfiles()
	for name, want := range kept {
		if _, err := os.Stat(filepath.Join(dir, profilePrefix+name)); (err == nil) != want {
			t.Errorf("%s: kept = %v", name, err == nil)
		}
	}
}
