package execute

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

// The exit codes with which sh and cmd.exe say that they found no such program.
const (
	exitNotFound        = 127
	exitNotFoundWindows = 9009
)

// startProblem says why a command could not be started, and what to do about it.
func startProblem(set toolchains.Set, root string, check protocol.Check, err error) string {
	if len(check.Argv) == 0 {
		return fmt.Sprintf("it could not start (%v): correct the check's command", err)
	}
	program := check.Argv[0]
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		place := toolchains.Place{Root: root, Cwd: check.Cwd, Launchers: set.Launchers()}
		return programProblem(set, place, check, program)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Sprintf("%s is not executable: run `chmod +x %[1]s`%s", program, toolchains.In(check.Cwd))
	}
	return fmt.Sprintf("%s could not start (%v): correct the check's command", program, err)
}

// calls reports whether one of the commands in the check's line or script starts with the program.
func calls(check protocol.Check, program string) bool {
	for part := range strings.FieldsFuncSeq(check.Command+"\n"+check.Script, func(r rune) bool {
		return strings.ContainsRune("\n;&|", r)
	}) {
		words := slices.DeleteFunc(strings.Fields(part), func(word string) bool { return strings.Contains(word, "=") })
		if len(words) > 0 && strings.TrimPrefix(words[0], "@") == program {
			return true
		}
	}
	return false
}

// problem says which program or dependency the machine lacks, if that is why a command failed. It returns ""
// if the code is at fault.
func problem(set toolchains.Set, root string, check protocol.Check, exitCode int, report output.Report) string {
	place := toolchains.Place{Root: root, Cwd: check.Cwd, Launchers: set.Launchers()}
	notFound := exitCode == exitNotFound || exitCode == exitNotFoundWindows || report.InnerExit == exitNotFound
	found := ""
	for _, missing := range report.Missing {
		var problem string
		if missing.Dialect >= 0 && set[missing.Dialect].Problem != nil {
			problem = set[missing.Dialect].Problem(place, check, missing)
		}
		switch step := set.Install(missing.Name); {
		// Some package managers, and cmd.exe, do not pass the shell's exit code on.
		case missing.Kind == output.MissingProgram && !report.Failed && (notFound || calls(check, missing.Name)),
			// In the project's own script, an unknown name may be a typing mistake.
			missing.Kind == output.MissingInScript && !report.Failed && notFound && step != "":
			problem = programProblem(set, place, check, missing.Name)
		case missing.Kind == output.MissingModule && problem == "":
			return "" // Installing would not fix it.
		case missing.Kind == output.MissingTool && problem == "" && step != "":
			problem = missing.Name + " is not installed: " + step
		}
		found = cmp.Or(found, problem)
	}
	return found
}

// programProblem says that a program was not found, and how to get it.
func programProblem(set toolchains.Set, place toolchains.Place, check protocol.Check, program string) string {
	if strings.ContainsAny(program, `/\`) && !set.Folders().InLibrary(strings.ReplaceAll(program, `\`, "/")) {
		return fmt.Sprintf("%s or its interpreter does not exist%s: restore it, or correct the check's command",
			program, toolchains.In(place.Cwd))
	}
	step := set.Install(path.Base(program))
	missing := output.Missing{Kind: output.MissingProgram, Name: path.Base(program), WellKnown: step != ""}
	for _, toolchain := range set {
		if toolchain.Problem == nil {
			continue
		}
		if problem := toolchain.Problem(place, check, missing); problem != "" {
			return problem
		}
	}
	return program + " was not found: " + cmp.Or(step, "install it, or add its folder to PATH")
}
