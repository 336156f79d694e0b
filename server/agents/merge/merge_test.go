package merge

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"
)

func hookEdit(command string) JSON {
	return JSON{
		Entries: []Entry{{Path: []string{"hooks", "Stop", Item}, Value: map[string]string{"command": command}}},
		Ours: func(path []string, value gjson.Result) bool {
			return len(path) == 3 && strings.HasPrefix(value.Get("command").Str, "ours")
		},
	}
}

var (
	block = Block{Begin: "<!-- begin -->", End: "<!-- end -->", Lines: "Rule.\n"}
	table = Table{Path: []string{"servers", "ours"}, Lines: "command = 'x'\nargs = [\n  'a',\n]\n"}
	whole = Whole("Text.\n" + Signature + "\n")
)

func TestEditsKeepTheFilesOwnLayout(t *testing.T) {
	for name, tc := range map[string]struct {
		edit         Edit
		before, want string
	}{
		"tabs, CRLF and a byte-order mark": {
			hookEdit("ours >x"), "\ufeff{\r\n\t\"model\" : 1.50\r\n}\r\n",
			"\ufeff{\r\n\t\"model\" : 1.50,\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [\r\n\t\t\t{\r\n" +
				"\t\t\t\t\"command\": \"ours >x\"\r\n\t\t\t}\r\n\t\t]\r\n\t}\r\n}\r\n",
		},
		"one line": {
			hookEdit("ours"), `{"hooks":{"Stop":[{"command":"theirs"}]}}`,
			`{"hooks":{"Stop":[{"command":"theirs"}, {"command":"ours"}]}}`,
		},
		"the last of two keys with one name": {
			hookEdit("ours"), `{"hooks":1,"hooks":{"Stop":[2]}}`,
			`{"hooks":1,"hooks":{"Stop":[2, {"command":"ours"}]}}`,
		},
		"a block in CRLF text": {block, "# Notes\r\n", "# Notes\r\n\r\n<!-- begin -->\r\nRule.\r\n<!-- end -->\r\n"},
		"a table after a string that looks like it": {
			table, "text = '''\n[servers.ours]\n'''\n",
			"text = '''\n[servers.ours]\n'''\n\n[servers.ours]\n" + table.Lines,
		},
	} {
		t.Run(name, func(t *testing.T) {
			merged := must(t)(tc.edit.Apply([]byte(tc.before)))
			if string(merged) != tc.want {
				t.Errorf("applied:\n%q, want\n%q", merged, tc.want)
			}
			if again := must(t)(tc.edit.Apply(merged)); !bytes.Equal(again, merged) {
				t.Errorf("applied twice: %q", again)
			}
			if removed := must(t)(tc.edit.Remove(merged)); string(removed) != tc.before {
				t.Errorf("removed: %q", removed)
			}
		})
	}
}

func must(t interface{ Fatal(...any) }) func([]byte, error) []byte {
	return func(data []byte, err error) []byte {
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
}

func TestAFileThatIsAllOursIsRemoved(t *testing.T) {
	framed := hookEdit("ours")
	framed.Entries = append(framed.Entries, Entry{Path: []string{"version"}, Value: 1, Frame: true})
	for _, edit := range []Edit{hookEdit("ours"), framed, block, table, whole} {
		if left := must(t)(edit.Remove(must(t)(edit.Apply(nil)))); left != nil {
			t.Errorf("%T left %q", edit, left)
		}
	}
}

func TestAnOlderPartIsReplaced(t *testing.T) {
	for _, tc := range []struct {
		edit         Edit
		before, want string
	}{
		{hookEdit("ours 2"), `{"hooks":{"Stop":[{"command":"ours 1"},7],"Old":[{"command":"ours 1"}]}}`,
			`{"hooks":{"Stop":[7, {"command":"ours 2"}]}}`},
		{block, "a\n<!-- begin -->\nOld.\n<!-- end -->\nb\n", "a\n<!-- begin -->\nRule.\n<!-- end -->\nb\n"},
		{table, "[servers.\"ours\"]\nold = 1\n\n# Theirs.\n[other]\n",
			"[servers.ours]\n" + table.Lines + "\n# Theirs.\n[other]\n"},
		{whole, "Old.\n" + Signature, string(whole)},
		{whole, "The user's own.\n", "The user's own.\n"},
	} {
		if got := must(t)(tc.edit.Apply([]byte(tc.before))); string(got) != tc.want {
			t.Errorf("%q became %q, want %q", tc.before, got, tc.want)
		}
	}
}

func TestTablesAddedLaterOutliveOurs(t *testing.T) {
	file := string(must(t)(table.Apply([]byte("a = 1\n")))) +
		"\n[servers.ours.env]\nA = 'b'\n\n[projects.x]\ntrust = true\n"
	if got := must(t)(table.Remove([]byte(file))); string(got) != "a = 1\n\n[projects.x]\ntrust = true\n" {
		t.Errorf("got %q", got)
	}
}

func TestWhatCannotBeParsedIsRefused(t *testing.T) {
	for _, tc := range []struct {
		edit       Edit
		file, want string
	}{
		{hookEdit("ours"), "{\n  \"a\": 1,\n}\n", "line 2: JSON allows no trailing comma"},
		{hookEdit("ours"), "{\n  // note\n}\n", "line 2: JSON allows no comments"},
		{hookEdit("ours"), "{\n  \"a\": ", "line 2: unexpected end"},
		{hookEdit("ours"), "[]", "not a JSON object"},
		{hookEdit("ours"), "{\n\"hooks\": []}", `line 2: "hooks" is not an object`},
		{hookEdit("ours"), `{"hooks": {"Stop": {}}}`, `"hooks.Stop" is not a list`},
		{hookEdit("ours"), "\xff\xfe{\x00}\x00", "not UTF-8"},
		{hookEdit("ours"), strings.Repeat("[", 20000), "exceeded max depth"},
		{table, "a = 1\nb = \n", "line 2"},
		{table, "servers = {other = {}}\n", "clash with the table [servers.ours]"},
		{block, "a\n<!-- begin -->\nb\n", "line 2: \"<!-- begin -->\" is never closed"},
	} {
		if _, err := tc.edit.Apply([]byte(tc.file)); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%.40q: got %v, want %q", tc.file, err, tc.want)
		}
	}
}

// With no empty container to mistake for ours, removal is exact by itself.
func TestRemoveUndoesApplyInAnyLayout(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		settings := map[string]any{"name": rapid.String().Draw(t, "name")}
		events := rapid.MapOf(rapid.SampledFrom([]string{"Stop", "Start", "a.b"}),
			rapid.SliceOfN(rapid.Int(), 1, 3)).Draw(t, "events")
		if len(events) > 0 {
			settings["hooks"] = events
		}
		indent := rapid.SampledFrom([]string{"", "\t", "  ", "    "}).Draw(t, "indent")
		var encoded strings.Builder
		encoder := json.NewEncoder(&encoded)
		encoder.SetIndent("", indent)
		must(t)(nil, encoder.Encode(settings))
		text := strings.TrimSpace(encoded.String()) + rapid.SampledFrom([]string{"", "\n", "\n\n"}).Draw(t, "end")
		text = strings.ReplaceAll(text, "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline"))

		merged := must(t)(hookEdit("ours").Apply([]byte(text)))
		if !json.Valid(merged) || gjson.GetBytes(merged, "hooks.Stop.#").Int() != int64(len(events["Stop"])+1) {
			t.Fatalf("merged into %s", merged)
		}
		if removed := must(t)(hookEdit("ours").Remove(merged)); string(removed) != text {
			t.Fatalf("%q came back as %q", text, removed)
		}
	})
}

func FuzzApply(f *testing.F) {
	for _, seed := range []string{
		`{"hooks":{"Stop":null}}`, "[a]\nb = 1 # c\n[[d]]\n", "<!-- end -->\n<!-- begin -->\n<!-- end -->", "",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, edit := range []Edit{hookEdit("ours"), block, table, whole} {
			merged, err := edit.Apply(file)
			if err != nil {
				continue
			}
			if again := must(t)(edit.Apply(merged)); !bytes.Equal(again, merged) {
				t.Errorf("%T: %q, then %q", edit, merged, again)
			}
			must(t)(edit.Remove(merged))
		}
	})
}
