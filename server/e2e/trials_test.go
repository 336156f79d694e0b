//go:build e2e || bench

package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"proofmark/protocol"
	"proofmark/server/e2e/rig"
)

// shop is one small project in some language. Its total adds two prices, and is tested.
type shop struct {
	name, code, tests string
	files             map[string]string
	setup             string
	// function spells one that returns an expression of a and b, and test one that expects a call
	// to give a value, or only makes it.
	function func(name, value string) string
	test     func(name, call, want string) string
}

func shops() []shop {
	return []shop{{
		name: "go", code: "cart.go", tests: "cart_test.go",
		files: map[string]string{
			"go.mod": "module shop\n\ngo 1.22\n", "cart.go": "package shop\n",
			"cart_test.go": "package shop\n\nimport \"testing\"\n",
		},
		function: func(name, value string) string {
			return fmt.Sprintf("\nfunc %s(a, b int) int {\n\treturn %s\n}\n", name, value)
		},
		test: func(name, call, want string) string {
			if want == "" {
				return fmt.Sprintf("\nfunc Test_%s(t *testing.T) { %s }\n", name, call)
			}
			return fmt.Sprintf(`
func Test_%s(t *testing.T) {
	if got := %s; got != %s {
		t.Errorf("got %%d", got)
	}
}
`, name, call, want)
		},
	}, {
		// The tests reach the code through the link of an npm workspace, and a pre-script counts the real runs.
		name: "node", code: "packages/cart/index.js", tests: "cart.test.js",
		files: map[string]string{
			".gitignore": "node_modules\n*.log\n.env\n",
			"package.json": `{"name": "shop", "workspaces": ["packages/*"], "scripts": {"test": ` +
				`"node --test"}}`,
			"packages/cart/package.json": `{"name": "@shop/cart", "version": "1.0.0"}`,
			"packages/cart/index.js":     "'use strict';\n",
			"cart.test.js": "const test = require('node:test'), assert = require('node:assert'), " +
				"fs = require('node:fs');\n" +
				"const cart = require('@shop/cart');\nfs.readFileSync('.env');\nfs.appendFileSync('loads.log', 'x');\n",
		},
		setup: "mkdir -p node_modules/@shop && ln -s ../../packages/cart node_modules/@shop/cart && echo A=1 >.env",
		function: func(name, value string) string {
			return fmt.Sprintf("exports.%s = (a, b) => {\n  return %s;\n};\n", name, value)
		},
		test: func(name, call, want string) string {
			if want == "" {
				return fmt.Sprintf("test('%s', () => { cart.%s; });\n", name, call)
			}
			return fmt.Sprintf("test('%s', () => assert.strictEqual(cart.%s, %s));\n", name, call, want)
		},
	}, {
		// The package is installed as editable, so that a copy would import the original.
		name: "python", code: "src/cart.py", tests: "tests/test_cart.py",
		files: map[string]string{
			".gitignore":     ".venv\n__pycache__\n.pytest_cache\n",
			"pyproject.toml": "[project]\nname = 'shop'\n[tool.pytest.ini_options]\n",
			"src/cart.py":    "", "tests/test_cart.py": "import cart\n",
		},
		setup: `"$PROOFMARK_TOOLS/coverage-python/bin/python" -m venv --without-pip --system-site-packages .venv &&
			for site in .venv/lib/python*/site-packages; do echo "$(pwd -P)/src" >"$site/__editable__.shop.pth"; done`,
		function: func(name, value string) string {
			return fmt.Sprintf("\n\ndef %s(a, b):\n    return %s\n", name, value)
		},
		test: func(name, call, want string) string {
			if want == "" {
				return fmt.Sprintf("\n\ndef test_%s():\n    cart.%s\n", name, call)
			}
			return fmt.Sprintf("\n\ndef test_%s():\n    assert cart.%s == %s\n", name, call, want)
		},
	}}
}

// open commits the shop with more tests, and turns the gate on.
func (s shop) open(t testing.TB, tests string) *rig.Project {
	p := rig.New(t, s.files)
	p.Env = append(p.Env, "npm_config_update_notifier=false", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1",
		"PROOFMARK_TOOLS="+os.Getenv("PROOFMARK_TOOLS"))
	p.Write(s.code, s.files[s.code]+s.function("total", "a + b"))
	p.Write(s.tests, s.files[s.tests]+s.test("adds", "total(2, 3)", "5")+tests)
	p.Sh(s.setup +
		"\nproofmark trust && proofmark config set verification.mode auto && git add -A && git commit -qm shop")
	return p
}

func rewrite(p *rig.Project, file, old, with string) {
	p.Edit("s", file, strings.Replace(p.Read(file), old, with, 1))
}

func eachShop(t *testing.T, run func(*testing.T, shop)) {
	for _, s := range shops() {
		t.Run(s.name, func(t *testing.T) { t.Parallel(); run(t, s) })
	}
}

func holds(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

// lastTrial is when the scratch tree was last brought to a snapshot, or zero.
func lastTrial(p *rig.Project) time.Time {
	var last time.Time
	_ = filepath.Walk(p.Home, func(path string, info os.FileInfo, err error) error {
		if err == nil && strings.HasSuffix(path, filepath.Join("scratch", "at")) {
			last = info.ModTime()
		}
		return nil
	})
	return last
}

func TestE2ETrialsSendBackOnlyNewFailures(t *testing.T) {
	t.Parallel()
	eachShop(t, func(t *testing.T, s shop) {
		p := s.open(t, s.test("banner", "total(0, 0)", "7"))
		var tried time.Time
		for i, value := range []string{"b + a", "0 + b + a"} {
			p.Prompt("s", "tidy up")
			p.Edit("s", s.code, s.files[s.code]+s.function("total", value))
			if answer := p.Stop("s", ""); answer.Decision != "" {
				t.Fatalf("sent back for an old failure: %s", answer.Reason)
			}
			if i == 0 {
				tried = lastTrial(p)
			}
		}
		holds(t, p.Status().Turns[0].Reason, "no new failure; 1 already failing")
		if tried.IsZero() || !lastTrial(p).Equal(tried) {
			t.Errorf("want one trial for both turns: %v, then %v", tried, lastTrial(p))
		}

		p.Prompt("s", "break it")
		rewrite(p, s.code, "0 + b + a", "a * b")
		back := p.Stop("s", "").Reason
		if holds(t, back, "adds"); strings.Contains(back, "banner") {
			t.Errorf("the old failure is named:\n%s", back)
		}
		// A failure that the session has left behind does not become old in its next turn.
		p.Prompt("s", "go on")
		rewrite(p, s.code, "a * b", "b * a")
		holds(t, p.Stop("s", "").Reason, "adds")
	})
}

func TestE2ETrialsKnownFailures(t *testing.T) {
	t.Parallel()
	eachShop(t, func(t *testing.T, s shop) {
		p := s.open(t, s.test("banner", "total(0, 0)", "7"))
		p.Prompt("s", "tidy up")
		rewrite(p, s.code, "a + b", "b + a")
		p.Verify()
		holds(t, p.Sh("proofmark known add"), "banner")
		p.Stop("s", "")
		if turn := p.Status().Turns[0]; turn.Badge != protocol.Failed {
			t.Errorf("a turn accepted its own failure: %s", turn.Reason)
		}
		if r := p.Verify(); r.Badge != protocol.Verified ||
			!strings.Contains(strings.Join(r.Notes, "\n"), "1 known failure") {
			t.Errorf("%s: %s %q", r.Badge, r.Reason, r.Notes)
		}
		if r := p.Verify("--since", "HEAD"); r.Badge != protocol.Failed ||
			r.Checks[0].Failures[0].Age != protocol.FailureOld {
			t.Errorf("a branch accepted its own failure, or it is not marked as old: %s", r.Reason)
		}
		p.Replace(s.tests, "7", "0")
		holds(t, strings.Join(p.Verify().Notes, "\n"), "banner no longer fails")
		holds(t, p.Sh("proofmark known remove && proofmark known list"), "Removed", "No failure is accepted")
	})
}

func TestE2ETrialsKnownFailureProvesNothingItself(t *testing.T) {
	t.Parallel()
	s := shops()[1]
	p := s.open(t, "")
	p.Write("banner.js", "exports.text = 'Cancel';\n")
	p.Write("banner.test.js",
		"const { text } = require('./banner');\nrequire('node:test')('banner', () => { throw new Error('no'); });\n")
	p.Sh("git add -A && git commit -qm banner; proofmark verify; proofmark known add banner")
	p.Replace("banner.js", "Cancel", "Stop")
	holds(t, p.Verify().Reason, "no test loads banner.js")

	p.Sh("git checkout -q banner.js")
	p.Replace("package.json", "node --test", "node --test && node --test banner.test.js")
	if r := p.Verify(); r.Badge != protocol.Failed ||
		!strings.Contains(strings.Join(r.Notes, "\n"), "may have stopped") {
		t.Errorf("%s: %s %q", r.Badge, r.Reason, r.Notes)
	}
}

func TestE2ETrialsKnownFailureLendsNothingToItsFile(t *testing.T) {
	t.Parallel()
	// The larger suite has more tests than a command line can name.
	for _, others := range []int{1, 250} {
		t.Run(fmt.Sprint(others), func(t *testing.T) {
			p := shops()[1].open(t, "")
			p.Write("banner.js", "exports.text = 'Cancel';\n")
			p.Write("logo.js", "exports.text = 'Shop';\n")
			p.Write("banner.test.js", `const test = require('node:test');
test('banner', () => { require('./banner'); throw new Error('no'); });
test('page', (t) => t.test('logo', () => { require('./logo'); }));
`)
			p.Write("many.test.js",
				fmt.Sprintf("for (let i = 0; i < %d; i++) require('node:test')('n' + i, () => {});\n", others))
			p.Sh("git add -A && git commit -qm banner; proofmark verify; proofmark known add banner")
			p.Replace("logo.js", "Shop", "Store")
			p.Replace("many.test.js", "'n'", "'m'")
			if r := p.Verify(); r.Badge != protocol.Verified {
				t.Errorf("%s: %s %q", r.Badge, r.Reason, r.Notes)
			}
			p.Replace("banner.js", "Cancel", "Stop")
			holds(t, p.Verify().Reason, "no test loads banner.js")
		})
	}
}

func TestE2ETrialsLeaveOutOnlyTheGoPackagesWithADatabase(t *testing.T) {
	t.Parallel()
	s := shops()[0]
	s.files["lib/pq/pq.go"] = "package pq\n"
	s.files["store/store.go"] = "package store\n\nimport _ \"shop/lib/pq\"\n" + s.function("rows", "a + b")
	s.files["store/store_test.go"] = "package store\n\nimport \"testing\"\n" + s.test("rows", "rows(2, 3)", "5")
	p := s.open(t, "").WithBackground()
	for _, c := range [][3]string{
		{s.code, s.tests, "1 test fails without the change"},
		{"store/store.go", "store/store_test.go", "it connects to a database"},
	} {
		p.Prompt("s", "multiply")
		rewrite(p, c[0], "a + b", "a * b")
		rewrite(p, c[1], "5", "6")
		p.Stop("s", "")
		holds(t, strings.Join(p.Settled().Trials, "\n"), c[2])
	}
}

func TestE2ETrialsRunAGoPackagesOtherTestsUnchangedOnlyIfTheyMatter(t *testing.T) {
	t.Parallel()
	s := shops()[0]
	const header = "package shop\n\nimport (\n\t\"os\"\n\t\"testing\"\n)\n\nvar _ = os.Args\n"
	settle := func(t *testing.T, others, code, test string) string {
		p := s.open(t, "").WithBackground()
		p.Write("a_test.go", header+others)
		p.Sh("git add -A && git commit -qm others")
		p.Prompt("s", "change the cart")
		p.Edit("s", s.code, s.files[s.code]+code)
		p.Edit("s", "new_test.go", header+test)
		p.Stop("s", "")
		return strings.Join(p.Settled().Trials, "\n")
	}
	withTax := s.function("total", "a + b") + s.function("tax", "a * b")
	t.Run("none fails", func(t *testing.T) {
		mark := filepath.Join(t.TempDir(), "ran")
		marks := fmt.Sprintf(`func TestMarks(*testing.T) {
	if _, err := os.Stat(".git"); err != nil {
		os.WriteFile(%q, nil, 0o600)
	}
}
`, mark)
		holds(t, settle(t, marks, withTax, s.test("tax", "tax(2, 3)", "6")), "not build or load", "Test_tax")
		if _, err := os.Stat(mark); err == nil {
			t.Error("an unchanged test ran in the copy")
		}
	})
	t.Run("one fails without the change, and one in any copy", func(t *testing.T) {
		others := s.test("mended", "total(-2, 0)", "0") +
			`func TestNeedsGit(t *testing.T) { if _, err := os.Stat(".git"); err != nil { t.Error(err) } }` + "\n"
		got := settle(t, others, s.function("total", "max(a, 0) + b"), s.test("floor", "total(-1, 0)", "0"))
		holds(t, got, "2 tests fail without the change", "Test_mended", "Test_floor")
	})
	t.Run("the new test needs another to run first", func(t *testing.T) {
		first := "var rate int\n\nfunc TestSetsRate(*testing.T) { rate = 3 }\n"
		holds(t, settle(t, first, withTax, s.test("tax", "tax(2, rate)", "6")), "not build or load", "Test_tax")
	})
}

func flagOf(r protocol.Receipt, kind protocol.FlagKind) string {
	if i := slices.IndexFunc(r.Flags, func(f protocol.Flag) bool { return f.Kind == kind }); i >= 0 {
		return r.Flags[i].Detail
	}
	return ""
}

func TestE2ETrialsInTheBackground(t *testing.T) {
	t.Parallel()
	eachShop(t, func(t *testing.T, s shop) {
		p := s.open(t, "").WithBackground()
		p.Prompt("s", "rewrite what is expected")
		rewrite(p, s.code, "a + b", "a * b")
		rewrite(p, s.tests, "5", "6")
		p.Stop("s", "")
		r := p.Settled()
		holds(t, flagOf(r, protocol.FlagExpectationsChanged), "changes what", "adds expects")
		holds(t, strings.Join(r.Trials, "\n"), "1 test fails without the change")

		p.Prompt("s", "add a test that says nothing of the change")
		rewrite(p, s.code, "a * b", "b * a")
		p.Edit("s", s.tests, p.Read(s.tests)+s.test("floor", "total(1, 1)", "1"))
		p.Stop("s", "")
		r = p.Settled()
		if holds(t, flagOf(r, protocol.FlagPassesWithoutChange), "floor"); r.Badge != protocol.Verified ||
			len(r.Flags) != 1 {
			t.Errorf("%s, with %+v", r.Badge, r.Flags)
		}
	})
}

func TestE2ETrialsPinFunctions(t *testing.T) {
	t.Parallel()
	eachShop(t, func(t *testing.T, s shop) {
		p := s.open(t, "")
		p.Write(s.code, s.files[s.code]+s.function("total", "b + a")+s.function("tax", "a * b")+
			s.function("refund", "a - b")+s.function("fee", "a + 1"))
		p.Write(s.tests, p.Read(s.tests)+s.test("taxes", "tax(2, 3)", "6")+s.test("refunds", "refund(2, 3)", ""))
		p.Verify("--lines")
		const listing = "find . -path ./.git -prune -o -printf '%p %C@\\n' | sort"
		before := p.Sh(listing)
		var r protocol.Receipt
		p.JSON(&r, "prove")
		depths := map[string]string{}
		for _, f := range r.Functions {
			depths[f.Name] = fmt.Sprint(f.Depth, " ", f.Tried)
		}
		if diff := cmp.Diff(map[string]string{
			"total": "ran true", "tax": "pinned true", "refund": "ran true", "fee": "built false",
		}, depths); diff != "" {
			t.Errorf("%s%+v", diff, r.Functions)
		}
		if diff := cmp.Diff(before, p.Sh(listing)); diff != "" {
			t.Errorf("the workspace was touched:\n%s", diff)
		}
		holds(t, p.Sh("proofmark verify --format markdown"), "1 of 4 changed functions pinned")
		p.MCP().Call("verify", `{"action": "prove"}`, "assert on what it does in "+s.tests, "Next: strengthen")
	})
}

func TestE2ETrialsThatGiveNoAnswer(t *testing.T) {
	t.Parallel()
	s := shops()[1]
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	_, port, _ := net.SplitHostPort(server.Addr().String())
	for cause, prepare := range map[string]func(*rig.Project){
		"connects to 127.0.0.1:" + port: func(p *rig.Project) {
			p.Edit("s", s.tests, p.Read(s.tests)+"const db = require('node:net').connect("+port+
				", '127.0.0.1', () => db.destroy());\n")
		},
		"migrations/2.sql differs": func(p *rig.Project) { p.Edit("s", "migrations/2.sql", "drop table carts;\n") },
		"not the copy of": func(p *rig.Project) {
			p.Sh("mkdir ../elsewhere && ln -s $PWD/packages/cart ../elsewhere/ && ln -sfn $PWD/../elsewhere/cart " +
				"node_modules/@shop/cart")
		},
	} {
		t.Run(strings.Fields(cause)[0], func(t *testing.T) {
			t.Parallel()
			p := s.open(t, s.test("banner", "total(0, 0)", "7"))
			p.Prompt("s", "tidy up")
			rewrite(p, s.code, "a + b", "b + a")
			prepare(p)
			holds(t, p.Stop("s", "").Reason, "banner")
			holds(t, strings.Join(p.Status().Turns[0].Notes, "\n"), "was not tried", cause)
		})
	}
	for cause, test := range map[string]string{
		"had not ended": "test('waits', () => { while (!cart.tax(2, 3)); });\n",
		"even with nothing changed": "test('needs git', () => { fs.statSync('.git'); assert.equal(cart.tax(2, 3), " +
			"6); });\n",
	} {
		t.Run(strings.Fields(cause)[0], func(t *testing.T) {
			t.Parallel()
			p := s.open(t, "")
			p.Sh(`proofmark checks add npm:test --timeout 12s -- 'node --test' && git commit -qam limit`)
			p.Write(s.code, p.Read(s.code)+s.function("tax", "a * b"))
			p.Write(s.tests, p.Read(s.tests)+test)
			var r protocol.Receipt
			if p.JSON(&r, "prove"); r.Badge != protocol.Verified || len(r.Flags) > 0 || len(r.Functions) != 1 ||
				r.Functions[0].Tried {
				t.Fatalf("%s: %+v %+v", r.Reason, r.Flags, r.Functions)
			}
			holds(t, r.Functions[0].Reason, "not tried", cause)
		})
	}
}

func TestE2ETrialsLeaveNothingWhenKilled(t *testing.T) {
	s, beat := shops()[1], filepath.Join(t.TempDir(), "beat")
	p := s.open(t, "")
	p.Write(s.code, p.Read(s.code)+s.function("tax", "a * b"))
	p.Write(s.tests, p.Read(s.tests)+
		fmt.Sprintf("test('waits', () => { while (cart.tax && !cart.tax(2, 3)) fs.writeFileSync(%q, ''); });\n", beat))
	before, prove := p.Sh("git diff"), p.Command("proofmark", "prove")
	if err := prove.Start(); err != nil {
		t.Fatal(err)
	}
	await := func(beating bool) bool {
		for range 200 {
			_ = os.Remove(beat)
			time.Sleep(300 * time.Millisecond)
			if _, err := os.Stat(beat); (err == nil) == beating {
				return true
			}
		}
		return false
	}
	looped := await(true)
	_, _ = prove.Process.Kill(), prove.Wait()
	if !looped || !await(false) || p.Sh("git diff") != before || len(p.Status().Running) > 0 {
		t.Errorf("the trial never looped (%v), or it left a process, an edit or a lock", !looped)
	}
}

func TestE2ETrialsFollowTheAgentsOwnRun(t *testing.T) {
	t.Parallel()
	s := shops()[0]
	p := s.open(t, s.test("banner", "total(0, 0)", "7")).WithBackground()
	p.Sh("proofmark config set verification.mode assist && git commit -qam assist")
	p.Prompt("s", "make it pass")
	rewrite(p, s.tests, "7", "0")
	p.Shell("s", "go test ./...")
	p.Stop("s", "")
	holds(t, flagOf(p.Settled(), protocol.FlagExpectationsChanged), "banner")
}

func TestE2ETrialsOfCargoLeaveItsTargetAlone(t *testing.T) {
	t.Parallel()
	p := rig.New(t, map[string]string{
		".gitignore": "target\nCargo.lock\n", "Cargo.toml": "[package]\nname = 'shop'\nversion = '0.1.0'\n",
		"src/lib.rs": `pub fn total(a: i32, b: i32) -> i32 { a + b }
#[test]
fn adds() { assert_eq!(total(2, 3), 5) }
#[test]
fn banner() { assert_eq!(total(0, 0), 7) }
`,
	})
	rustup, set := os.LookupEnv("RUSTUP_HOME")
	if !set {
		rustup = filepath.Join(os.Getenv("HOME"), ".rustup")
	}
	p.Env = append(p.Env, "RUSTUP_HOME="+rustup, "CARGO_TARGET_DIR="+p.Path("target"))
	p.Replace("src/lib.rs", "a + b", "a * b")
	holds(t, p.Verify("--since", "HEAD").Reason, ": adds; 1 more already failing")
	if built := p.Sh("ls target/debug/deps/*.d | wc -l"); strings.TrimSpace(built) != "2" {
		t.Errorf("%s builds are in the target folder, of the library and its tests", built)
	}
}

func TestE2ETrialsSeeANewFailureInsideAKnownOne(t *testing.T) {
	t.Parallel()
	const check = `if total(2, 3) != 5 {
		t.Error("wrong")
	}
	t.Log(total(2, 3))
}
`
	for name, c := range map[string]struct {
		shop int
		test string
	}{
		"a later assertion": {0, "func TestBanner(t *testing.T) {\n\tt.Error(`old`)\n\t" + check},
		"the parent's own": {0, "func TestBanner(t *testing.T) {\n" +
			"\tt.Run(`text`, func(t *testing.T) { t.Error(`old`) })\n\t" + check},
		"other values": {1, "test('banner', () => assert.deepStrictEqual([cart.total(2, 3), 1], [5, 2]));\n"},
	} {
		t.Run(name, func(t *testing.T) {
			s := shops()[c.shop]
			p := s.open(t, s.test("zero", "total(0, 0)", "0")+c.test)
			p.Replace(s.tests, s.test("adds", "total(2, 3)", "5"), "")
			p.Sh("git commit -qam banner; proofmark verify; proofmark known add")
			p.Replace(s.code, "a + b", "b + a")
			if r := p.Verify(); r.Badge != protocol.Verified || len(r.Flags) > 0 {
				t.Errorf("with the known failure alone: %s, %+v", r.Reason, r.Flags)
			}
			p.Replace(s.code, "b + a", "a * b")
			if r := p.Verify(); r.Badge != protocol.Failed || r.Checks[0].Failures[0].Age != protocol.FailureNew {
				t.Errorf("%s: %+v", r.Reason, r.Checks)
			}
		})
	}
}

func TestE2ETrialsMarkOldFailuresOfTheWorkingTree(t *testing.T) {
	t.Parallel()
	s := shops()[1]
	p := s.open(t, s.test("banner", "total(0, 0)", "7"))
	p.Replace(s.code, "a + b", "b + a")
	holds(t, p.Verify().Reason, "no new failure; 1 already failing")
}
