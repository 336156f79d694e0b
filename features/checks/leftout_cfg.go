package checks

import (
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

// moduleConditions lists, for each declaration of a Rust module, the #[cfg]
// predicate on it, or "".
func moduleConditions(source, name string) (conditions []string) {
	condition := ""
	for line := range strings.Lines(source) {
		line, _, _ = strings.Cut(line, "//")
		line = strings.TrimSpace(strings.ReplaceAll(line, "r#", ""))
		if rest, found := strings.CutPrefix(line, "#[cfg("); found {
			condition, _, _ = strings.Cut(rest, ")]")
		}
		if containsAny(line, "mod "+name+";", "mod "+name+" ") {
			conditions = append(conditions, condition)
		}
		if line != "" && !strings.HasSuffix(line, "]") {
			condition = ""
		}
	}
	return conditions
}

// targetIsOff says why a crate's file is switched off as a whole: by a #![cfg]
// at its top, or by the required-features of the target that it starts.
func targetIsOff(check protocol.Check, crate, cargoToml, rel string, files fs.FS) string {
	for line := range strings.Lines(discover.Text(files, path.Join(crate, rel))) {
		if rest, found := strings.CutPrefix(line, "#![cfg("); found {
			if condition, _, _ := strings.Cut(rest, ")]"); isOff(condition, check, crate, files) {
				return "#![cfg(" + condition + ")] keeps it out of this build"
			}
		}
	}
	type target struct {
		Name, Path string
		Required   []string `toml:"required-features"`
	}
	var manifest struct {
		Package            struct{ Name string }
		Bin, Test, Example []target
	}
	_ = toml.Unmarshal([]byte(cargoToml), &manifest)
	for folder, targets := range map[string][]target{"src/bin/": manifest.Bin, "tests/": manifest.Test, "examples/": manifest.Example} {
		for _, t := range targets {
			starts := path.Clean(t.Path) == rel || t.Path == "" && (rel == folder+t.Name+".rs" || discover.Within(folder+t.Name, rel) ||
				folder == "src/bin/" && t.Name == manifest.Package.Name && rel == "src/main.rs")
			for _, feature := range t.Required {
				if starts && isOff(`feature="`+feature+`"`, check, crate, files) {
					return "its target requires the feature " + feature + ", which is off"
				}
			}
		}
	}
	return ""
}

// isOff reports whether a #[cfg] predicate is known to be false in a check's
// build of a crate. It knows single platforms and features.
func isOff(condition string, check protocol.Check, crate string, files fs.FS) bool {
	condition = strings.ReplaceAll(condition, " ", "")
	command := check.Command + " " + check.Script
	if feature, found := strings.CutPrefix(condition, `feature="`); found {
		return !containsAny(command, "features", " -F") && !mayBeOn(strings.TrimSuffix(feature, `"`), crate, files)
	}
	inner, negated := strings.CutPrefix(condition, "not(")
	inner = strings.TrimSuffix(inner, ")")
	var holds bool
	switch system, named := strings.CutPrefix(inner, "target_os="); {
	case named:
		holds = system == `"`+strings.Replace(runtime.GOOS, "darwin", "macos", 1)+`"`
	case inner == "windows" || inner == "unix":
		holds = (inner == "windows") == (runtime.GOOS == "windows")
	default:
		return false
	}
	return holds == negated && !strings.Contains(command, "--target")
}

// mayBeOn reports whether a feature follows from the default ones, or from one
// that a manifest asks of a dependency.
func mayBeOn(feature, crate string, files fs.FS) bool {
	own := path.Join(crate, "Cargo.toml")
	var manifest struct {
		Package  struct{ Name string }
		Features map[string][]string
	}
	_ = toml.Unmarshal([]byte(discover.Text(files, own)), &manifest)
	if _, declared := manifest.Features[feature]; !declared {
		return true
	}
	causes := []string{feature}
	for i := 0; i < len(causes); i++ {
		for name, implied := range manifest.Features {
			if slices.Contains(implied, causes[i]) && !slices.Contains(causes, name) {
				causes = append(causes, name)
			}
		}
	}
	top := crate
	for _, above := range discover.Ancestors(crate) {
		if discover.Exists(files, path.Join(above, "Cargo.toml")) {
			top = above
		}
	}
	return slices.Contains(causes, "default") || anyFile(files, top, func(other string) bool {
		if other == own || path.Base(other) != "Cargo.toml" {
			return false
		}
		text := discover.Text(files, other)
		return strings.Contains(text, manifest.Package.Name) &&
			slices.ContainsFunc(causes, func(name string) bool { return containsAny(text, `"`+name+`"`, "/"+name+`"`) })
	})
}
