package discover

import (
	"slices"
	"strings"

	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

// Script is a package's script or a recipe, with all that it calls.
type Script struct {
	// Tree knows what its commands do.
	Tree *Tree
	Name string
	Kind protocol.Kind
	// Text is its own body, then those of the scripts that it calls.
	Text string
	// Called names those scripts, and Commands holds every other command.
	Called   []string
	Commands [][]string
	// Indirect holds the commands of tasks that it starts in ways that Text does not follow, as with arguments.
	Indirect [][]string
}

// BareCommand removes launchers and the variables that they set.
func BareCommand(launchers shell.Launchers, words []string) []string {
	for len(words) > 0 && (HasAny(words[:1], "cross-env", "env", "-i") || strings.Contains(words[0], "=")) {
		words = words[1:]
	}
	return launchers.Unwrap(words)
}

// HasEffects reports whether the script rewrites files or publishes, which a check must not do unasked.
func (s Script) HasEffects() bool {
	return slices.ContainsFunc(slices.Concat(s.Commands, s.Indirect), func(words []string) bool {
		return s.Tree.Is(words, Rewrites|Publishes)
	})
}

// Usable reports whether the script ends by itself, has no effects and does something.
func (s Script) Usable() bool {
	if s.All(DoesNothing) || s.Has(Watches) || s.HasEffects() {
		return false
	}
	return s.Kind != protocol.KindFormat || s.Any(func(words []string) bool {
		return HasAny(words[1:], "--check", "-c", "-l", "--list-different", "check", "ci") ||
			s.Tree.Is(words, ChecksFormat) ||
			s.Tree.Is(words, FansOut) && strings.HasSuffix(s.Name, ":check")
	})
}

// TrueKind is what the script does, whatever its name says.
func (s Script) TrueKind() protocol.Kind {
	static := s.All(func(words []string) bool { return DoesNothing(words) || s.Tree.Is(words, Lints|ChecksTypes) })
	switch {
	case s.Kind != protocol.KindTest && hidesFailure(s.Text):
		return protocol.KindCustom
	case s.Kind == protocol.KindTest && static && !s.Has(ChecksTypes):
		return protocol.KindLint
	case s.Kind == protocol.KindTest && static, s.Name == "check" && s.Kind == protocol.KindLint && s.Has(ChecksTypes):
		return protocol.KindTypecheck
	}
	return s.Kind
}

// Any reports whether one of the commands is so.
func (s Script) Any(is func(words []string) bool) bool { return slices.ContainsFunc(s.Commands, is) }

// All reports whether every command is so.
func (s Script) All(is func(words []string) bool) bool {
	return !s.Any(func(words []string) bool { return !is(words) })
}

// hidesFailure reports whether some line of a script succeeds whatever its last program says.
func hidesFailure(text string) bool {
	for line := range strings.Lines(text) {
		for _, ending := range []string{"|| true", "|| exit 0", "; exit 0", "|| :"} {
			if strings.HasSuffix(strings.TrimSpace(line), ending) && !strings.HasPrefix(line, "rm ") {
				return true
			}
		}
	}
	return false
}

// DoesNothing reports whether a command only prints or exits.
func DoesNothing(words []string) bool {
	return HasAny(words[:1], "echo", "printf", "true", "false", ":", "exit")
}

// Commands lists the commands of a recipe or script, without their launchers.
func Commands(launchers shell.Launchers, text string) [][]string {
	var commands [][]string
	for line := range strings.Lines(text) {
		for _, words := range shell.Commands(strings.TrimPrefix(line, "-")) {
			if words = BareCommand(launchers, words); len(words) > 0 {
				commands = append(commands, words)
			}
		}
	}
	return commands
}

// Commands is the function Commands, with every ecosystem's launchers.
func (t *Tree) Commands(text string) [][]string { return Commands(t.Launchers, text) }

// IsChore reports whether a command only prepares or tidies.
func IsChore(words []string) bool { return HasAny(words[:1], "mkdir", "rm", "touch", "sleep") }

// Has reports whether one of the commands has one of the traits.
func (s Script) Has(traits Trait) bool {
	return s.Any(func(words []string) bool { return s.Tree.Is(words, traits) })
}

// Operands returns the arguments that are not flags. alone and valued list, as words between spaces,
// the flags that are allowed, without and with a value. It reports false for any other flag, and for a computed word.
func Operands(args []string, alone, valued string) (operands []string, ok bool) {
	for i := 0; i < len(args); i++ {
		flag, _, joined := strings.Cut(args[i], "=")
		switch {
		case slices.Contains(strings.Fields(valued), flag):
			if !joined {
				i++
			}
		case slices.Contains(strings.Fields(alone), args[i]):
		case strings.HasPrefix(flag, "-") || ContainsAny(args[i], "$", "{{"):
			return nil, false
		default:
			operands = append(operands, args[i])
		}
	}
	return operands, true
}
