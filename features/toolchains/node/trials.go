package node

import (
	_ "embed"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"proofmark/features/coverage/outline"
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

//go:embed connections.cjs
var connections []byte

func trials() toolchains.Trials {
	return toolchains.Trials{
		Locks:    []string{"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "bun.lockb", "*.prisma"},
		Unbound:  []string{" is not defined"},
		Classify: classify, Installs: installs, Redirect: redirect, Watch: watch, TakeOut: takeOut,
		RanEverything: ranEverything,
	}
}

func classify(dir string) toolchains.Ignored {
	switch filepath.Base(dir) {
	case "node_modules":
		return toolchains.Mirrored
	case ".turbo", ".nx", ".nyc_output", ".parcel-cache", ".pnpm-store":
		return toolchains.Rebuilt
	}
	return toolchains.Copied
}

func installs(words []string) bool {
	verbs := []string{"install", "i", "ci", "add", "update", "link", "rebuild", "install-test", "it", "cit"}
	return discover.HasAny(words[:1], "npm", "pnpm", "yarn", "bun") &&
		(len(words) == 1 || discover.HasAny(words[1:2], verbs...))
}

// redirect keeps package managers from running pre-scripts, and from bringing node_modules up to date.
func redirect(_ toolchains.Scratch, check protocol.Check) protocol.Check {
	check = toolchains.WithEnv(check, "npm_config_ignore_scripts", "true")
	if toolchains.Mentions(check, "pnpm") {
		for _, prefix := range []string{"npm_config_", "pnpm_config_"} {
			check = toolchains.WithEnv(check, prefix+"verify_deps_before_run", "false")
			check = toolchains.WithEnv(check, prefix+"enable_pre_post_scripts", "false")
		}
	}
	return check
}

func watch(x *toolchains.Execution, notes string) error {
	script := filepath.Join(filepath.Dir(notes), "connections.cjs")
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(script)
	x.Setenv("NODE_OPTIONS", strings.TrimSpace(x.Getenv("NODE_OPTIONS")+` --require "`+escaped+`"`))
	return os.WriteFile(script, connections, 0o600)
}

func takeOut(edit toolchains.Edit, f protocol.Function) (toolchains.Without, bool) {
	body, found := outline.BodyOf(edit.Syntax, edit.After, f)
	if !isScript(edit.Path) || !found {
		return toolchains.Without{}, false
	}
	if text, ok := outline.Undo(edit.Syntax, edit.Before, edit.After, f); ok {
		return toolchains.Without{Text: text}, true
	}
	// A type checker cannot tell that the condition always holds, so it reads the rest of the body as before.
	const always = "[].length === 0"
	nothing := "undefined"
	if strings.Contains(path.Ext(edit.Path), "ts") {
		nothing = "(undefined as never)"
	}
	exit := " if (" + always + ") return " + nothing + ";"
	// A derived class cannot be made without its call of super, so every test of it would fail.
	if f.Name == "constructor" {
		body.Open += afterSuper(edit.Syntax.Literals.Strip(edit.After[body.Open:body.End]))
		exit = "; if (" + always + ") return;"
	}
	if body.Expression {
		exit = " " + always + " ? " + nothing + " :"
	}
	return toolchains.Without{Text: edit.After[:body.Open] + exit + edit.After[body.Open:], Emptied: true}, true
}

// afterSuper returns the offset just after the call of super in a constructor's body, or 0 if it has none.
func afterSuper(body string) int {
	start, depth := strings.Index(body, "super("), 0
	if start < 0 {
		return 0
	}
	for i := start; i < len(body); i++ {
		switch body[i] {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

// ranEverything reports whether a failed run still ran every test: the runner is the check's last command,
// and neither the command line nor the runners' settings ask it to stop at the first failure.
func ranEverything(run toolchains.Pass) bool {
	text := run.Check.Command + " " + run.Check.Script + " " + run.Outcome.Excerpt
	for _, pattern := range []string{"package.json", ".mocharc*", "jest.config.*", "vite*.config.*"} {
		// Glob fails only if the folder's name is not a valid pattern. Then no settings are read.
		files, _ := fs.Glob(run.Files, path.Join(run.Check.Cwd, pattern))
		for _, file := range files {
			text += discover.Text(run.Files, file)
		}
	}
	runsTests := func(words []string) bool {
		wrapped := len(words) > 1 && slices.Contains([]string{"c8", "nyc"}, words[0])
		return nameFlag(words) != "" || wrapped && discover.HasAny(words, "mocha", "--test")
	}
	return run.EndsWith(runsTests) && !strings.Contains(strings.ToLower(text), "bail") &&
		!toolchains.Mentions(run.Check, "-b")
}
