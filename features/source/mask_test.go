package source_test

import (
	"strings"
	"testing"

	"proofmark/features/source"
	"proofmark/features/toolchains/builtin"
)

var languages = builtin.All().Languages()

func TestMask(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"a.go", "a(`x\\`, '\"') // c", `a("..., "..)     `},
		{"a.ts", "f(`a${g(`b`)}c`, /[/'\"]/, a / b / c)", `f("............, "......, a / b / c)`},
		{"a.jsx", "<p>don't</p>\nf('x')", "<p>don't</p>\nf(\"..)"},
		{"a.rs", `fn f<'a>(x: &'a str) { g('"', r#"\""#) }`, `fn f<'a>(x: &'a str) { g(".., "......) }`},
		{"a.py", "'''a\n#''' # c\nx", "\"........    \nx"},
		{"a.cc", "#if 0\nx\n#endif\nR\"(\")\"", "     \n \n      \n\"....."},
		{"a.cs", `f(@"\", x)`, `f("..., x)`},
	} {
		if _, code := languages.SyntaxOf(c.file).Literals.Mask(c.text); strings.ReplaceAll(code,
			string(source.Fill), ".") != c.want {
			t.Errorf("%s: got %q, want %q", c.file, code, c.want)
		}
	}
}

func TestStripKeepsATemplatesExpressions(t *testing.T) {
	if got := languages.SyntaxOf("a.js").Literals.Strip("`a${f({})}b` /* c\n*/"); got != "\"   f({})        \n  " {
		t.Errorf("got %q", got)
	}
}

func FuzzEveryByteKeepsItsPlace(f *testing.F) {
	f.Add("`${ '\\\n /[ r#\" \"\"\" /* #if 0")
	f.Add("x = '")
	f.Fuzz(func(t *testing.T, text string) {
		for _, file := range []string{"a.go", "a.js", "a.rs", "a.cc", "a.cs", "a.kt", "a.py", "a.rb", "a.java"} {
			stripped := languages.SyntaxOf(file).Literals.Strip(text)
			plain, code := languages.SyntaxOf(file).Literals.Mask(text)
			if len(stripped)+len(plain)+len(code) != 3*len(text) ||
				strings.Count(stripped, "\n") != strings.Count(text, "\n") {
				t.Errorf("%s: %q became %q and %q", file, text, stripped, code)
			}
		}
	})
}
