//go:build e2e && unix

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"proofmark/protocol"
	"proofmark/server/e2e/rig"
)

// coverageTool is a path in what .ci/tools/coverage.sh installs.
func coverageTool(t testing.TB, path string) string {
	t.Helper()
	path = filepath.Join(os.Getenv("PROOFMARK_TOOLS"), path)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("run .ci/tools/coverage.sh: %v", err)
	}
	return path
}

// In the cart, discount takes lines 6-8 and refund 10-16. nodeTurn adds the untested half on line 17.
const (
	jsCart      = "export function total(prices) {\n  return prices.reduce((a, b) => a + b, 0);\n}\n"
	jsFunctions = `
// discount is tested.
export function discount(sum) {
  return sum - sum / 10;
}

export function refund(sum) {
  // Small sums are kept.
  if (sum < 5) {
    return 0;
  }
  return sum;
}
`
	jsAssertion = "test('discount', () => {\n  if (discount(100) !== 90) throw new Error('wrong');\n});\n"
)

func jsLines(path string) *protocol.Lines {
	return &protocol.Lines{
		Changed: 7, Executed: 2, Ran: spans(path, 6, 7), Unexecuted: spans(path, 10, 10, 12, 13, 15, 15, 17, 17),
	}
}

// nodeTurn begins a turn that adds one tested and one untested function to cart.
func nodeTurn(t testing.TB, script, cart, imports string, more map[string]string) *rig.Project {
	files := map[string]string{
		".gitignore":   "node_modules\ndist\ncoverage\n",
		"package.json": fmt.Sprintf(`{"name": "shop", "type": "module", "scripts": {"test": %q}}`, script),
		cart:           jsCart,
	}
	for path, text := range more {
		files[path] = text
	}
	p := rig.New(t, files)
	p.Env = append(p.Env, "npm_config_update_notifier=false")
	p.Sh("mkdir node_modules && for m in " + coverageTool(t, "coverage-node/node_modules") + "/* " +
		coverageTool(t, "coverage-node/node_modules/.bin") + "; do ln -s $m node_modules/; done")
	functions := jsFunctions + "export const half = (sum) => sum / 2;\n"
	if strings.HasSuffix(cart, ".ts") {
		functions = strings.ReplaceAll(functions, "(sum)", "(sum: number): number") +
			"\nexport interface Price {\n  cents: number;\n}\n"
	}
	p.Prompt("s", "add discounts and refunds")
	p.Edit("s", cart, jsCart+functions)
	p.Edit("s", "cart.test.js", imports+"\n"+jsAssertion)
	return p
}

const (
	nodeTest = "import test from 'node:test';\n"
	fromJS   = "import { discount } from './cart.js';"
	fromTS   = "import { discount } from './cart.ts';"
	fromDist = "import { discount } from './dist/cart.js';"
	tsc      = "tsc --noCheck --target es2022 --module es2022 --outDir dist "
)

func TestE2ELinesOfEachNodeRunner(t *testing.T) {
	t.Parallel()
	// Jest compiles modules with a transform of the project's choosing.
	jest := map[string]string{
		"jest.config.json": `{"transform": {"\\.[jt]s$": "./transform.cjs"}, "cache": false}`,
		"transform.cjs": "const ts = require('typescript');\n" +
			"exports.process = (text, fileName) => ({ code: ts.transpileModule(text, " +
			"{ fileName, compilerOptions: { module: 'commonjs', target: 'es2022', inlineSourceMap: true, " +
			"inlineSources: true } }).outputText });\n",
	}
	for _, c := range []struct {
		name, script, cart, imports string
		more                        map[string]string
	}{
		{"node:test", "node --test", "cart.js", nodeTest + fromJS, nil},
		{"mocha", "mocha --ui tdd cart.test.js", "cart.js", fromJS, nil},
		{"tsx", "node --import tsx --test", "cart.ts", nodeTest + fromTS, nil},
		{"tsc", tsc + "--sourceMap cart.ts && node --test", "cart.ts", nodeTest + fromDist, nil},
		{"vitest", "vitest run --globals", "cart.ts", fromTS, nil},
		{"vitest in one context", "vitest run --globals --no-isolate", "cart.js", fromJS, nil},
		{
			"vitest with a file that Node loads", "vitest run --globals", "cart.js", fromJS,
			map[string]string{
				"vitest.config.js": "export default { test: { server: { deps: { external: [/cart\\.js/] } } } };\n",
			},
		},
		{"jest", "jest", "cart.ts", fromTS, jest},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := nodeTurn(t, c.script, c.cart, c.imports, c.more)
			before := p.Sh("git status --porcelain")
			wantLines(t, p.Verify("--lines"), protocol.Verified, jsLines(c.cart))
			if after := p.Sh("git status --porcelain"); after != before {
				t.Errorf("measuring left files behind:\n%s", after)
			}
		})
	}
}

func TestE2ELinesUnderJestsOwnCompiler(t *testing.T) {
	t.Parallel()
	p := nodeTurn(t, "jest", "cart.js", "const { discount } = require('./cart.js');",
		map[string]string{"package.json": `{"scripts": {"test": "jest"}}`})
	p.Write("cart.js", strings.ReplaceAll(jsCart+jsFunctions, "\nexport ", "\n")[len("export "):]+
		"module.exports = { discount };\n")
	p.Write("other.test.js", "test('other', () => {});\n")
	want := &protocol.Lines{
		Changed: 8, Executed: 3, Ran: spans("cart.js", 6, 7, 17, 17),
		Unexecuted: spans("cart.js", 1, 1, 10, 10, 12, 13, 15, 15),
	}
	wantLines(t, p.Verify("--lines"), protocol.Verified, want)
}

func TestE2ENodeCodeThatMayHaveRunUnseenIsNotMeasured(t *testing.T) {
	t.Parallel()
	t.Run("built with no map", func(t *testing.T) {
		p := nodeTurn(t, tsc+"cart.ts && node --test", "cart.ts", nodeTest+fromDist, nil)
		wantNotMeasured(t, p.Verify("--lines"), protocol.Verified, "runs dist/cart.js, which has no source map")
	})
	t.Run("in a process that is killed", func(t *testing.T) {
		server := "import { spawnSync } from 'node:child_process';\n" +
			"spawnSync('node', ['-e', `import('./cart.js').then((cart) => { cart.refund(1); " +
			"process.kill(process.pid, 'SIGKILL'); })`]);\n"
		p := nodeTurn(t, "node --test", "cart.js", nodeTest+server+fromJS, nil)
		wantNotMeasured(t, p.Verify("--lines"), protocol.Verified, "was ended before it could say what it ran")
	})
	t.Run("under the runner's own coverage", func(t *testing.T) {
		p := nodeTurn(t, "vitest run --globals --coverage --coverage.reporter=text", "cart.js", fromJS, nil)
		wantNotMeasured(t, p.Verify("--lines"), protocol.Verified, "collects coverage itself")
		if output := p.Run("show",
			"npm:test").Stdout; !regexp.MustCompile(`cart.js +\| +\d+\.\d+ `).MatchString(output) {
			t.Errorf("Vitest's own figures were disturbed:\n%s", output)
		}
	})
}

func TestE2EUnloadedFilesAndShortFunctionsAreUnexecuted(t *testing.T) {
	t.Parallel()
	p := nodeTurn(t, "node --test", "cart.js", nodeTest+fromJS, nil)
	p.Run("trust")
	p.Run("config", "set", "verification.lineProof", "require")
	p.Write("cart.js", jsCart+jsFunctions)
	p.Sh("git add -A && git commit -qm discounts")
	p.Write("cart.js", jsCart+jsFunctions+"export const half = (sum) => sum / 2;\nexport const rate = 3;\n")
	p.Write("tax.js", "// Nothing imports this.\nexport function tax(sum) {\n  return sum / 5;\n}\n")
	p.Write("types.ts", "export interface Price {\n  cents: number;\n}\n")
	receipt := p.Verify()
	wantLines(t, receipt, protocol.Unverified, &protocol.Lines{
		Changed: 4, Executed: 1, Ran: spans("cart.js", 18, 18),
		Unexecuted: append(spans("cart.js", 17, 17), spans("tax.js", 2, 3)...),
	})
	wantText(t, receipt.Reason, "half (line 17) in cart.js", "no test loads tax.js")
}

func TestE2ELinesOfAWebPage(t *testing.T) {
	setting, _ := appSetting(t, "node server.js")
	p := cycleProject(t, "shop", `"verification.lineProof": "require", `+setting)
	p.Prompt("s1", "Add discounts and refunds.")
	old := appended(p, "public/cart.js", "")
	p.Edit("s1", "public/cart.js", strings.ReplaceAll(jsFunctions, "export ", "")+"discount(100);\n"+old)
	c := p.MCP()
	buy(t, c, "/", "Total: 3 EUR")
	c.Call("verdict", passVerdict, "refund (lines 7-13) in public/cart.js")
	sentBack(p, "no test or cycle ran refund (lines 7-13) in public/cart.js")
	wantLines(t, p.Status().Turns[0], protocol.Unverified, &protocol.Lines{
		Changed: 7, Executed: 3, Ran: spans("public/cart.js", 3, 4, 14, 14),
		Unexecuted: spans("public/cart.js", 7, 7, 9, 10, 12, 12),
	})

	// A replay runs the page again, with no agent.
	c.Call("scenario", `{"action": "save", "name": "buy"}`)
	agentEdits(p, "public/cart.js", "discount(100);", "refund(discount(100));")
	if lines := endsAs(p, protocol.Verified).Lines; lines == nil || lines.Executed != 6 || lines.Changed != 7 {
		t.Errorf("after the replay, lines = %+v, want 6 of 7", lines)
	}
}

// In cart.py, discount takes lines 6-7 and refund 10-14.
const pythonFunctions = `

# discount is tested.
def discount(total):
    return total - total // 10


def refund(total):
    """Small sums are kept."""
    if total < 5:
        return 0
    return total
`

func pythonTurn(t testing.TB, options string) *rig.Project {
	p := rig.New(t, map[string]string{
		".gitignore": "__pycache__\n.pytest_cache\n", "cart.py": "def total(prices):\n    return sum(prices)\n",
		"pyproject.toml": "[tool.pytest.ini_options]\npythonpath = ['.']\naddopts = '" + options + "'\n",
	})
	// Shadow the machine's own Python.
	i := slices.IndexFunc(p.Env, func(v string) bool { return strings.HasPrefix(v, "PATH=") })
	p.Env[i] = "PATH=" + coverageTool(t, "coverage-python/bin") + ":" + p.Env[i][len("PATH="):]
	p.Prompt("s", "add discounts and refunds")
	p.Edit("s", "cart.py", appended(p, "cart.py", pythonFunctions))
	p.Edit("s", "tests/test_cart.py", "import cart\n\n\ndef test_discount():\n    assert cart.discount(100) == 90\n")
	return p
}

func TestE2ELinesOfPython(t *testing.T) {
	t.Parallel()
	want := &protocol.Lines{
		Changed: 6, Executed: 3, Ran: spans("cart.py", 6, 7, 10, 10), Unexecuted: spans("cart.py", 12, 14),
	}
	for name, options := range map[string]string{
		"pytest": "", "xdist": "-n 2", "pytest-cov": "--cov=cart", "both": "-n 2 --cov=cart",
	} {
		t.Run(name, func(t *testing.T) {
			p := pythonTurn(t, options)
			wantLines(t, p.Verify(), protocol.Verified, want)
			if left := p.Sh("ls -a"); strings.Contains(left, ".coverage") != strings.Contains(options, "--cov") {
				t.Errorf("the project holds:\n%s", left)
			}
		})
	}
	t.Run("before 3.12", func(t *testing.T) {
		p := pythonTurn(t, "")
		p.Sh("echo .venv >> .git/info/exclude && " + coverageTool(t, "python-3.11/bin") +
			"/python -m venv --without-pip --system-site-packages .venv")
		wantNotMeasured(t, p.Verify(), protocol.Verified, "verify --lines")
		wantLines(t, p.Verify("--lines"), protocol.Verified, want)
		p.Env = append(p.Env, "PYTEST_ADDOPTS=--cov=cart")
		p.Write("tests/test_more.py", "def test_more():\n    assert True\n")
		wantLines(t, p.Verify("--lines"), protocol.Verified, want)
		p.Env = append(p.Env, "PYTEST_ADDOPTS=", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1")
		p.Write(".venv/lib/python3.11/site-packages/coverage.py", "raise ImportError\n")
		p.Write("tests/test_more.py", "def test_other():\n    assert True\n")
		wantNotMeasured(t, p.Verify("--lines"), protocol.Verified, "coverage.py is not installed")
	})
	t.Run("require", func(t *testing.T) {
		p := pythonTurn(t, "")
		p.Run("trust")
		p.Run("config", "set", "verification.lineProof", "require")
		p.Write("tax.py", "def tax(total):\n    return total // 5\n")
		wantText(t, p.Verify().Reason, "ran refund (lines 10-14) in cart.py", "no test loads tax.py")
	})
	t.Run("without coverage.py, and with a sitecustomize", func(t *testing.T) {
		p := pythonTurn(t, "")
		site := t.TempDir()
		for name, text := range map[string]string{
			"coverage.py": "raise ImportError\n", "sitecustomize.py": "MINE = True\n",
		} {
			if err := os.WriteFile(filepath.Join(site, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		p.Env = append(p.Env, "PYTHONPATH="+site, "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1")
		p.Write("tests/test_site.py", "import sitecustomize\n\n\ndef test_site():\n    assert sitecustomize.MINE\n")
		wantLines(t, p.Verify(), protocol.Verified, want)
	})
}

func TestE2EAFunctionOnOneLineRanOnlyIfItWasCalled(t *testing.T) {
	t.Parallel()
	// Every function whose name starts with "idle" is defined, and never called.
	check := func(t *testing.T, p *rig.Project, functions int) {
		t.Helper()
		receipt := p.Verify("--lines")
		if receipt.Badge != protocol.Verified || len(receipt.Functions) != functions {
			t.Errorf("got %s with %+v, want %d functions", receipt.Reason, receipt.Functions, functions)
		}
		for _, f := range receipt.Functions {
			want := protocol.DepthRan
			if strings.Contains(f.Name, "idle") {
				want = protocol.DepthBuilt
			}
			if f.Depth != want {
				t.Errorf("%s is %s, want %s", f.Name, f.Depth, want)
			}
		}
	}
	for _, python := range []string{"coverage-python", "python-3.11"} {
		t.Run(python, func(t *testing.T) {
			p := pythonTurn(t, "")
			p.Sh("git add -A && git commit -qm more && echo .venv >> .git/info/exclude && " +
				coverageTool(t, python+"/bin") + "/python -m venv --without-pip --system-site-packages .venv")
			p.Write("short.py", `def idle_first(): return 1
def used(): return 2
class Cart:
    @staticmethod
    def decorated(): return 3
    def idle_method(self, key=lambda: 0): return 4
def outer():
    def idle_inner(): return 5
    return idle_inner
def numbers(): yield 6
def idle_wrapped(a=1,
                 b=len("")): return 7
`)
			p.Write("tests/test_short.py", "from short import *\n\n\ndef test_short():\n"+
				"    assert used() and Cart.decorated() and outer() and next(numbers())\n")
			check(t, p, 8)
		})
	}
	t.Run("node", func(t *testing.T) {
		p := rig.New(t, map[string]string{"package.json": `{"scripts": {"test": "node --test"}}`})
		p.Write("short.js", `function idlePlain() { return 1; }
function used() { return [2].map((n) => n); }
const idleArrow = () => 3;
const arrow = () => 4;
exports.idleExport = function () { return 5; };
class Cart {
  idleMethod() { return 6; }
  method() { return 7; }
}
exports.all = [used(), arrow(), new Cart().method()];
`)
		p.Write("short.test.js", "require('node:test')('loads', () => void require('./short.js'));\n")
		check(t, p, 7)
	})
	t.Run("go", func(t *testing.T) {
		p := rig.New(t, map[string]string{"go.mod": "module shop\n\ngo 1.22\n"})
		p.Write("short.go", "package shop\n\nfunc idle() int { return 1 }\nfunc used() int { return 2 }\n")
		p.Write("short_test.go", "package shop\n\nimport \"testing\"\n\nfunc TestUsed(t *testing.T) { used() }\n")
		check(t, p, 2)
	})
}

// verdicts says of each counted line whether it ran.
func verdicts(t *testing.T, lines *protocol.Lines) map[int]bool {
	t.Helper()
	if lines == nil || lines.Executed == 0 || lines.Executed == lines.Changed {
		t.Fatalf("lines = %+v, want some of each kind", lines)
	}
	ran := map[int]bool{}
	for did, all := range map[bool][]protocol.Span{true: lines.Ran, false: lines.Unexecuted} {
		for _, span := range all {
			for line := span.Start; line <= span.End; line++ {
				ran[line] = did
			}
		}
	}
	return ran
}

func TestE2ELinesAgreeWithGoToolCover(t *testing.T) {
	t.Parallel()
	p := goTurn(t)
	ours := verdicts(t, p.Verify().Lines)
	page := p.Sh("go test -coverpkg=./... -coverprofile=$HOME/c.out ./... " +
		">/dev/null && go tool cover -html=$HOME/c.out -o $HOME/c.html && cat $HOME/c.html")
	_, page, _ = strings.Cut(page, `id="file0"`)
	// The page colours spans of the source: cov0 did not run.
	theirs, open, span := map[int]bool{}, "", regexp.MustCompile(`<span class="(cov\d+)"[^>]*>|</span>`)
	for i, line := range strings.Split(page, "\n") {
		first := open
		for _, m := range span.FindAllStringSubmatch(line, -1) {
			if open = m[1]; first == "" {
				first = open
			}
		}
		if first != "" {
			theirs[i+1] = first != "cov0"
		}
	}
	agree(t, ours, theirs)
}

func TestE2ELinesAgreeWithC8(t *testing.T) {
	t.Parallel()
	p := nodeTurn(t, "node --test", "cart.js", nodeTest+fromJS, nil)
	// c8 counts a line as run if any of it did, even the word export.
	p.Write("cart.js", jsCart+strings.Replace(jsFunctions, "export function refund", "function refund", 1))
	ours, theirs := verdicts(t, p.Verify("--lines").Lines), map[int]bool{}
	lcov := p.Sh(
		"node_modules/.bin/c8 --include cart.js --reporter lcovonly node --test >/dev/null && cat coverage/lcov.info")
	for _, m := range regexp.MustCompile(`(?m)^DA:(\d+),(\d+)`).FindAllStringSubmatch(lcov, -1) {
		line, _ := strconv.Atoi(m[1])
		theirs[line] = m[2] != "0"
	}
	agree(t, ours, theirs)

	// A project that runs c8 itself is measured by that report.
	p.Replace("package.json", "node --test", "c8 --reporter lcovonly node --test")
	if theirs := verdicts(t, p.Verify().Lines); !maps.Equal(ours, theirs) {
		t.Errorf("c8's report gave %v, want %v", theirs, ours)
	}
}

func TestE2ELinesAgreeWithCoveragePy(t *testing.T) {
	t.Parallel()
	p := pythonTurn(t, "")
	ours, theirs := verdicts(t, p.Verify("--lines").Lines), map[int]bool{}
	var report struct {
		Files map[string]struct {
			Executed []int `json:"executed_lines"`
			Missing  []int `json:"missing_lines"`
		}
	}
	if err := json.Unmarshal(
		[]byte(p.Sh("python3 -m coverage run -m pytest >/dev/null && python3 -m coverage json -q -o -")),
		&report); err != nil {
		t.Fatal(err)
	}
	for did, lines := range map[bool][]int{
		true: report.Files["cart.py"].Executed, false: report.Files["cart.py"].Missing,
	} {
		for _, line := range lines {
			if line > 2 {
				theirs[line] = did
			}
		}
	}
	if agree(t, ours, theirs); len(ours) != len(theirs) {
		t.Errorf("we count %v, and coverage.py %v", ours, theirs)
	}
}

// agree compares the lines that we count. The other tools also colour comments and brackets.
func agree(t *testing.T, ours, theirs map[int]bool) {
	t.Helper()
	for line, ran := range ours {
		if did, counted := theirs[line]; !counted || did != ran {
			t.Errorf("line %d: ran = %v, but the other tool says %v", line, ran, theirs)
		}
	}
}
