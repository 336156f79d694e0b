package golang

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// call is one invocation of the go command.
type call struct {
	// dir is absolute. env holds the values that buildVariables had in the calling script.
	dir string
	env map[string]string
	// args are the words after "go".
	args   []string
	failed bool
}

// goWords returns the words of a check that is one go command and nothing else, or nil.
func goWords(check protocol.Check) []string {
	words := check.Argv
	if len(words) == 0 {
		stmts, _ := shell.Parse(check.Command)
		commands := shell.Commands(check.Command)
		if len(stmts) == 1 && len(commands) == 1 && shell.Join(commands[0]...) == check.Command {
			words = commands[0]
		}
	}
	if len(words) < 2 || words[0] != "go" {
		return nil
	}
	return words
}

// goTestWords is like goWords, but returns nil unless the command is `go test`.
func goTestWords(check protocol.Check) []string {
	if words := goWords(check); words != nil && words[1] == "test" {
		return words
	}
	return nil
}

// arguments is a go command line, taken apart.
type arguments struct {
	verb string
	// chdir is the folder of -C, and build holds the flags that decide which files are built.
	chdir string
	build []string
	// from and to give the package patterns, as args[from:to].
	from, to int
}

// valuedFlags take the next word as their value, unless they hold an equals sign.
const valuedFlags = " C o p asmflags buildmode compiler gccgoflags gcflags installsuffix ldflags mod " +
	"modfile overlay pgo pkgdir tags toolexec " +
	"covermode coverpkg exec vet vettool bench benchtime blockprofile blockprofilerate count " +
	"coverprofile cpu cpuprofile fuzz fuzztime " +
	"fuzzminimizetime list memprofile memprofilerate mutexprofile mutexprofilefraction " +
	"outputdir parallel run skip shuffle timeout trace "

// parseArguments reads the words after "go". The packages are the first run of words that are not
// flags.
func parseArguments(args []string) arguments {
	buildFlags := []string{"tags", "mod", "modfile", "overlay", "race", "msan", "asan"}
	var a arguments
	end := len(args)
	for i := 0; i < len(args); i++ {
		name, value, joined := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		switch {
		case args[i] == "--" || args[i] == "-args" || a.verb == "run" && a.to > 0 && !strings.HasSuffix(args[i], ".go"):
			end, i = i, len(args)
		case strings.HasPrefix(args[i], "-"):
			if !joined && i+1 < len(args) && strings.Contains(valuedFlags, " "+name+" ") {
				value, joined, i = args[i+1], true, i+1
			}
			if name == "C" {
				a.chdir = value
			} else if joined && slices.Contains(buildFlags, name) {
				a.build = append(a.build, "-"+name+"="+value)
			} else if slices.Contains([]string{"race", "msan", "asan"}, name) {
				a.build = append(a.build, "-"+name)
			}
		case a.verb == "":
			a.verb = args[i]
		case a.to == 0:
			a.from, a.to = i, i+1
		case a.to == i:
			a.to++
		}
	}
	if a.to == 0 {
		a.from, a.to = end, end
	}
	return a
}

// withPackages returns a go command's words with other packages in place of its own, and with more flags.
func withPackages(words, packages []string, flags ...string) []string {
	a := parseArguments(words[1:])
	if packages == nil {
		packages = words[1+a.from : 1+a.to]
	}
	return slices.Concat(words[:1+a.from], flags, packages, words[1+a.to:])
}

// only narrows a check to some tests, by their top-level names, and to their packages if those are
// known. It reports false if it cannot.
func only(_ shell.Launchers, check protocol.Check, tests []protocol.TestResult) (protocol.Check, bool) {
	words := goTestWords(check)
	if words == nil || len(tests) == 0 || parseArguments(words[1:]).chdir != "" {
		return check, false
	}
	var names, packages []string
	placed := true
	for _, test := range tests {
		name, _, _ := strings.Cut(test.Name, "/")
		names = append(names, regexp.QuoteMeta(name))
		dir, err := filepath.Rel(check.Cwd, path.Dir(test.Path))
		placed = placed && err == nil && filepath.IsLocal(dir) && strings.HasSuffix(test.Path, "_test.go")
		packages = append(packages, "./"+filepath.ToSlash(dir))
	}
	slices.Sort(packages)
	slices.Sort(names)
	if packages = slices.Compact(packages); !placed {
		packages = nil
	}
	flags := []string{"-json"}
	// A test with no name means its whole file. Go cannot select a file, so the whole package runs.
	if names[0] != "" {
		flags = append(flags, "-run=^("+strings.Join(slices.Compact(names), "|")+")$")
		// The run that named these tests has vetted their packages, and vet is a fifth of a short run's cost.
		if placed {
			flags = append(flags, "-vet=off")
		}
	}
	check.Argv = withPackages(words, packages, flags...)
	return check, true
}
