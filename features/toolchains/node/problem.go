package node

import (
	"encoding/json"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

// refusal starts the name of a Missing that quotes a package manager which would not start.
const refusal = "the package manager refused to start: "

func problem(p toolchains.Place, check protocol.Check, missing output.Missing) string {
	switch {
	case missing.Kind == output.MissingModule:
		return nodeProblem(p, missing.Name)
	case missing.Kind == output.MissingProgram:
		if problem := nodeProblem(p, missing.Name); problem != "" || missing.WellKnown || !lacksNodeModules(p) {
			return problem
		}
		return notInstalled(p, missing.Name)
	case strings.HasPrefix(missing.Name, refusal):
		return strings.TrimRight(missing.Name, ". ") + "; install what package.json asks for"
	case missing.Name == "yarn":
		return "dependencies are not installed: run `yarn install`" + toolchains.In(p.Cwd)
	case missing.Name == "playwright":
		return "Playwright's browsers are not installed: run `npx playwright install`" + toolchains.In(p.Cwd)
	// A task's permissions are the project's choice, and code that wants more fails.
	case missing.Name == "deno" && check.Command == "deno test":
		return "the tests need permissions: add a test task to deno.json that grants them" + toolchains.In(p.Cwd)
	}
	return ""
}

func nodeDependencies(p toolchains.Place, dir string) map[string]bool {
	var manifest struct{ Dependencies, DevDependencies, PeerDependencies map[string]any }
	_ = json.Unmarshal([]byte(p.Read(dir, "package.json")), &manifest) // A broken one declares nothing.
	names := map[string]bool{}
	for _, group := range []map[string]any{manifest.Dependencies, manifest.DevDependencies, manifest.PeerDependencies} {
		for name := range group {
			names[name] = true
		}
	}
	return names
}

func nodeProblem(p toolchains.Place, specifier string) string {
	segments := strings.Split(specifier, "/")
	name := segments[0]
	if strings.HasPrefix(name, "@") && len(segments) > 1 {
		name += "/" + segments[1]
	}
	declared := false
	for _, dir := range p.Folders() {
		if p.Has(dir, "node_modules", name) {
			return ""
		}
		declared = declared || nodeDependencies(p, dir)[name]
	}
	if !declared {
		return ""
	}
	return notInstalled(p, name)
}

func lacksNodeModules(p toolchains.Place) bool {
	declared := false
	for _, dir := range p.Folders() {
		if p.Has(dir, "node_modules") {
			return false
		}
		declared = declared || len(nodeDependencies(p, dir)) > 0
	}
	return declared
}

func notInstalled(p toolchains.Place, name string) string {
	step := p.FirstStep("run `npm install`"+toolchains.In(p.Cwd),
		[2]string{"pnpm-lock.yaml", "pnpm install"}, [2]string{"yarn.lock", "yarn install"},
		[2]string{"bun.lock", "bun install"}, [2]string{"bun.lockb", "bun install"},
		[2]string{"package-lock.json", "npm install"})
	return name + " is not installed: " + step
}
