package golang

import (
	"runtime"
	"slices"

	"proofmark/features/toolchains"
	"proofmark/protocol"
)

// expect asks nothing of a build inside a test check, which Make may find up to date, nor of one in a script on
// Windows, where there is no shim. A container's go cannot be observed.
func expect(x *toolchains.Execution, words []string) toolchains.Expected {
	var verb string
	if words[0] == "go" && len(words) > 1 {
		verb = parseArguments(words[1:]).verb
	}
	tests := verb == "test" || words[0] == "gotestsum" || runsGoTest(x.Check)
	builds := slices.Contains([]string{"build", "vet"}, verb) && x.Check.Kind != protocol.KindTest &&
		runtime.GOOS != "windows"
	if !tests && !builds || toolchains.Mentions(x.Check, "docker", "podman") {
		return toolchains.Expected{}
	}
	fix := "start it by its name on the PATH, or use a check that is one go command"
	if !tests {
		fix = "if the build was up to date, remove what it built; otherwise " + fix
	}
	return toolchains.Expected{Runner: "go", Fix: fix}
}
