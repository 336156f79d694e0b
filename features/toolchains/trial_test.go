package toolchains_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"proofmark/features/coverage/outline"
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/builtin"
	"proofmark/protocol"
)

func TestTakeOut(t *testing.T) {
	for _, c := range []struct{ file, before, after, want string }{
		{"a.go", "", "package a\nfunc F() (T, error) { return g() }",
			"{ if true { return *new(T), *new(error) }; return g() }"},
		{"a.go", "package a\nfunc F(a int) {}", "package a\nfunc F() (n int) { return 1 }",
			"{ if true { return  }; return 1 }"},
		{
			"a.go", "package a\nimport \"os\"\nfunc F(a int) { os.Exit(a) }", "package a\nfunc F(b int) { g() }",
			"package a; import \"os\"\nfunc _(b int) { g() }\nfunc F(a int) { os.Exit(a) }\n",
		},
		{"a.js", "", "const f = ({ a }) => a + 1;\n", "=> [].length === 0 ? undefined : a + 1;"},
		{"a.ts", "", "function f({ a } = {}): { b: 1 } { return g(a); }\n",
			"{ b: 1 } { if ([].length === 0) return (undefined as never); return g"},
		{"a.js", "function f() {\n  return 1;\n}\n", "// x\nfunction f() {\n  return 2;\n}\ng();\n",
			"// x\nfunction f() {\n  return 1;\n}\ng();\n"},
		{"a.py", "", "def f(a: int) -> dict[str, int]:  # x\n    \"\"\"y\"\"\"\n    yield a\n",
			"# x\n    return\n    \"\"\"y"},
		{
			"a.js", "", "class B extends A {\n  constructor(a) {\n    super(g(a));\n    this.b = a * 3;\n  }\n}\n",
			"super(g(a)); if ([].length === 0) return;;\n    this.b",
		},
		{"a.py", "", "def f(a): return a + 1\n", "def f(a): return; return a + 1"},
		{
			"a.py", "class A:\n  def f(s):\n    g(1)\nclass B:\n  def f(s):\n    g(2)\n",
			"class A:\n  def f(s):\n    g(1)\nclass B:\n  def f(s):\n    g(3)\n",
			"g(1)\nclass B:\n  def f(s):\n    g(2)\n",
		},
		{"a.rs", "", "fn f() { g(); }\n", ""},
	} {
		functions := outline.Of(builtin.All().Languages(), c.file, []byte(c.after)).Functions
		edit := toolchains.Edit{Path: c.file, Before: c.before, After: c.after}
		edit.Syntax = builtin.All().Languages().SyntaxOf(c.file)
		got, ok := builtin.All().TakeOut(edit, functions[len(functions)-1])
		if ok != (c.want != "") || !strings.Contains(got.Text, c.want) {
			t.Errorf("%s\nbecame\n%s\nwant\n%s", c.after, got.Text, c.want)
		}
	}
}

func TestFunctionsThatOnlyLogGetOrSet(t *testing.T) {
	for text, want := range map[string]bool{
		"a.js class A { name() { return this.#name; } }":         true,
		"a.js function f(a) {\n  console.log(g(a));\n}":          true,
		"a.js function f(a) {\n  console.log(a);\n  g(a);\n}":    false,
		"a.js const f = (a) => a * 2;":                           false,
		"a.go package a\nfunc (c *C) Set(n int) { c.n = n }":     true,
		"a.go package a\nfunc (c *C) N() int { return c.n + 1 }": false,
		"a.py def f(self):\n    '''x'''\n    return self.a\n":    true,
		"a.py def f(self):\n    return self.a()\n":               false,
	} {
		file, text, _ := strings.Cut(text, " ")
		if got := outline.IsTrivial(builtin.All().Languages().SyntaxOf(file), text,
			outline.Of(builtin.All().Languages(), file, []byte(text)).Functions[0]); got != want {
			t.Errorf("%s: %v", text, got)
		}
	}
}

func FuzzTakeOut(f *testing.F) {
	f.Add("function f() {\n}\n", "const f = () => { g(); };\n")
	f.Add("def f():\n  pass", "def f(a):\n  return a\n")
	f.Add("package a\nfunc F() { a.b() }", "package a\nfunc F() { g() }")
	f.Fuzz(func(t *testing.T, before, after string) {
		for _, file := range []string{"a.go", "a.ts", "a.py"} {
			for _, function := range outline.Of(builtin.All().Languages(), file, []byte(after)).Functions {
				outline.IsTrivial(builtin.All().Languages().SyntaxOf(file), after, function)
				edit := toolchains.Edit{Path: file, Before: before, After: after}
				if got, ok := builtin.All().TakeOut(edit, function); ok && got.Text == after {
					t.Errorf("%s: nothing was taken out", file)
				}
			}
		}
	})
}

func TestOutsideServer(t *testing.T) {
	for notes, want := range map[string]string{
		"connect\t5432\t127.0.0.1\n":               "127.0.0.1:5432",
		"connect\t/run/db.sock\t\n":                "/run/db.sock",
		"connect\t8080\t127.0.0.1\nlisten\t8080\n": "",
		"listen\t0\nconnect\t40000\t::1\n":         "",
		"listen\t0\nconnect\t6379\tcache\n":        "cache:6379",
	} {
		if got := toolchains.OutsideServer(notes); got != want {
			t.Errorf("%q: %q", notes, got)
		}
	}
}

func TestOnlyWholePathsAreMoved(t *testing.T) {
	to := toolchains.Scratch{Original: "/app", Root: "/app/.state/app"}
	got := to.Move("/app/src:/apple:/srv/app:/app/.state/app/x /app")
	if got != "/app/.state/app/src:/apple:/srv/app:/app/.state/app/x /app/.state/app" {
		t.Error(got)
	}
}

func TestARunnerThatMayHaveStoppedEarly(t *testing.T) {
	for line, want := range map[string]bool{
		"go test ./...": true, "go test -failfast ./...": false,
		"tsc && jest": true, "jest && eslint .": false, "mocha --bail": false,
		"pytest -q": true, "pytest -qx": false,
		"cargo test": false, "cargo test --no-fail-fast": true, "./run-tests": false,
	} {
		run := toolchains.Pass{Check: protocol.Check{Command: line, Cwd: "."}, Files: fstest.MapFS{}}
		if got := builtin.All().RanEverything(run); got != want {
			t.Errorf("%s: %v", line, got)
		}
	}
}
