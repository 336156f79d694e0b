package discover

import "slices"

// Trait is a set of things that a command does.
type Trait int

// The traits.
const (
	Lints Trait = 1 << iota
	ChecksTypes
	// ChecksFormat marks a formatter that only reports unless it is told to write.
	ChecksFormat
	// Watches marks a command that never ends, and WatchesOutsideCI one that ends only if CI is set.
	Watches
	WatchesOutsideCI
	// Rewrites marks a command that changes source files.
	Rewrites
	// Prepares marks a command that only fetches what the real work would fetch by itself.
	Prepares
	// FansOut marks a command that runs a script in other packages.
	FansOut
	// Exercises marks a command that can exercise only its ecosystem's languages.
	Exercises
	// Publishes marks a command that uploads or deploys something.
	Publishes
)

// If returns the trait when a condition holds, and otherwise none.
func (t Trait) If(condition bool) Trait {
	if condition {
		return t
	}
	return 0
}

// TraitsOf says what a command does, as far as its flags or one of the ecosystems can tell.
func TraitsOf(all []Ecosystem, words []string) Trait {
	args := words[1:]
	traits := Watches.If(HasAny(words[:1], "watchexec", "entr") ||
		HasAny(args, "--watch", "--watchAll", "--watch=true", "--watchAll=true")) |
		Rewrites.If(HasAny(args, "--fix", "--write", "--apply", "--apply-unsafe", "--updateSnapshot",
			"--update-snapshots") || formatsInPlace(words)) |
		Publishes.If(publishes(words)) |
		Lints.If(words[0] == "shellcheck")
	for _, eco := range all {
		if eco.Traits != nil {
			traits |= eco.Traits(words)
		}
	}
	if HasAny(args, "--watch=false", "--watchAll=false", "--no-watch") {
		traits &^= Watches
	}
	return traits
}

// formatsInPlace knows the formatters that belong to no one ecosystem.
func formatsInPlace(words []string) bool {
	switch args := words[1:]; words[0] {
	case "shfmt":
		return HasAny(args, "-w")
	case "clang-format":
		return HasAny(args, "-i")
	case "terraform", "tofu":
		return HasAny(args, "fmt") && !HasAny(args, "-check", "--check", "-check=true", "-write=false")
	}
	return false
}

// Is reports whether a command has one of the traits.
func (t *Tree) Is(words []string, traits Trait) bool {
	return TraitsOf(t.ecosystems, words)&traits != 0
}

// LanguagesOf lists the languages that these commands can exercise. It returns
// nil, which stands for all, if one of them could do anything.
func (t *Tree) LanguagesOf(commands [][]string) []string {
	var languages []string
	for _, words := range commands {
		if DoesNothing(words) || IsChore(words) || words[0] == "cd" {
			continue
		}
		i := slices.IndexFunc(t.ecosystems, func(eco Ecosystem) bool {
			return eco.Traits != nil && eco.Traits(words)&Exercises != 0
		})
		if i < 0 {
			return nil
		}
		languages = append(languages, t.ecosystems[i].Languages...)
	}
	return languages
}
