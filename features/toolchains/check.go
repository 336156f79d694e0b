package toolchains

import (
	"maps"
	"os"
	"slices"
	"strings"

	"proofmark/drivers/process"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// Commands lists the commands in a check's line and script, without their launchers.
func Commands(launchers shell.Launchers, check protocol.Check) [][]string {
	return discover.Commands(launchers, check.Command+"\n"+check.Script)
}

// Runs reports whether one of a check's commands starts one of these programs.
func Runs(launchers shell.Launchers, check protocol.Check, programs ...string) bool {
	return slices.ContainsFunc(Commands(launchers, check), func(words []string) bool {
		return slices.Contains(programs, words[0])
	})
}

// Mentions reports whether a check's line or script holds one of these words, in any position.
func Mentions(check protocol.Check, words ...string) bool {
	text := strings.FieldsFunc(check.Command+" "+check.Script, func(r rune) bool {
		return strings.ContainsRune(" \t\r\n;&|()@/\\\"'=", r)
	})
	return discover.HasAny(text, words...)
}

// Getenv returns a variable as the check will see it.
func Getenv(check protocol.Check, name string) string {
	if value, ok := check.Env[name]; ok {
		return value
	}
	if name == "PATH" {
		process.UseLoginPath()
	}
	return os.Getenv(name)
}

// WithEnv returns the check with a variable set.
func WithEnv(check protocol.Check, name, value string) protocol.Check {
	env := map[string]string{}
	maps.Copy(env, check.Env)
	env[name] = value
	check.Env = env
	return check
}
