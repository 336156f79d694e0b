package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// gitConfig is git's settings for one work tree, as git itself lists them.
type gitConfig struct {
	// values holds each key's last value. git gives sections and names in lower case.
	values map[string]string
	text   string
}

func readConfig(ctx context.Context, root string) (gitConfig, error) {
	out, err := git{root: root}.run(ctx, "config", "--list", "-z")
	config := gitConfig{values: map[string]string{}, text: string(out)}
	for entry := range strings.SplitSeq(config.text, "\x00") {
		key, value, given := strings.Cut(entry, "\n")
		if config.values[key] = value; !given {
			config.values[key] = "true"
		}
	}
	return config, err
}

func (c gitConfig) isOn(key string) bool {
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(c.values[key]))
}

// named lists the sections such as `filter.lfs` that begin with kind.
func (c gitConfig) named(kind string) []string {
	var sections []string
	for key := range c.values {
		if dot := strings.LastIndexByte(key, '.'); strings.HasPrefix(key, kind+".") && dot > len(kind) {
			sections = append(sections, key[:dot])
		}
	}
	slices.Sort(sections)
	return slices.Compact(sections)
}

func (c gitConfig) partialClone() bool {
	return c.values["extensions.partialclone"] != "" ||
		slices.ContainsFunc(c.named("remote"), func(remote string) bool { return c.isOn(remote + ".promisor") })
}

// disablePrograms returns the overrides that keep git from starting a configured program: hooks
// always, and filters unless the workspace is trusted. That includes the user's own filters, since
// Git LFS runs what the repository tells it to.
func (c gitConfig) disablePrograms(trusted bool) ([]string, error) {
	var overrides []string
	sections := c.named("hook")
	if !trusted {
		sections = append(sections, c.named("filter")...)
	}
	for _, section := range sections {
		switch {
		case strings.Contains(section, "="):
			return nil, fmt.Errorf("git's setting %q cannot be switched off, as its name holds a \"=\"; rename it",
				section)
		case strings.HasPrefix(section, "hook."):
			overrides = append(overrides, section+".enabled=false")
		default:
			overrides = append(overrides, section+".clean=", section+".smudge=", section+".process=",
				section+".required=false")
		}
	}
	return overrides, nil
}

// settings is what git's settings and attributes mean for a snapshot. The attributes are only
// searched for keywords, to avoid starting git where they cannot affect how a file is stored. If a
// keyword is found, git itself decides.
type settings struct {
	overrides []string
	base      rules
	dirs      map[string]rules
}

// rules sums up what bears on the files of one folder.
type rules struct {
	digest objectID
	// converts is set if a file may be changed otherwise than in its line endings.
	converts bool
	// normalises is set if its line endings may be.
	normalises bool
}

// readSettings must come before any other use of git in a work tree.
func (t *workTree) readSettings(ctx context.Context) error {
	config, err := readConfig(ctx, t.Root)
	if err != nil {
		return err
	}
	if t.format = formatSHA1; config.values["extensions.objectformat"] == "sha256" {
		t.format = formatSHA256
	}
	overrides, err := config.disablePrograms(t.repo.ws.Trusted())
	if err != nil {
		return fmt.Errorf("%s: %w", t.Root, err)
	}
	if t.keepsCase() {
		// A repository copied from a Mac says otherwise, and git then overlooks a file whose name
		// differs in case alone.
		overrides = append(overrides, "core.ignoreCase=false")
	}
	home, _ := os.UserHomeDir() // without one there are no attributes in it
	own := cmp.Or(config.values["core.attributesfile"],
		filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "attributes"))
	if rest, ok := strings.CutPrefix(own, "~/"); ok {
		own = filepath.Join(home, rest)
	} else if !filepath.IsAbs(own) {
		own = t.abs(own)
	}
	fromTree := config.values["attr.tree"] != ""
	base := rules{digest: digest(config.text, overrides), converts: fromTree, normalises: config.isOn("core.autocrlf")}
	for _, file := range []string{filepath.Join(t.CommonDir, "info", "attributes"), own, "/etc/gitattributes"} {
		base = base.with(readText(file))
	}
	t.settings = settings{overrides: overrides, base: base, dirs: map[string]rules{}}
	return nil
}

func (t *workTree) keepsCase() bool {
	lower, errLower := os.Lstat(t.abs(".git"))
	upper, errUpper := os.Lstat(t.abs(".GIT"))
	return errLower != nil || errUpper != nil || !os.SameFile(lower, upper)
}

// git returns a runner for commands that may look at the work tree's files.
func (t *workTree) git(env ...string) git {
	return git{root: t.Root, env: env, overrides: t.settings.overrides}
}

func (r rules) with(attributes string) rules {
	if attributes == "" {
		return r
	}
	mentions := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(attributes, word) })
	}
	return rules{
		digest:     digest(r.digest, attributes),
		converts:   r.converts || mentions("filter", "ident", "working-tree-encoding"),
		normalises: r.normalises || mentions("text", "eol", "crlf"),
	}
}

// rulesIn returns the zero rules without git.
func (t *workTree) rulesIn(dir string) rules {
	found, ok := t.settings.dirs[dir]
	if !ok && t.GitDir != "" {
		found = t.settings.base
		if dir != "" {
			found = t.rulesIn(parentOf(dir))
		}
		found = found.with(readText(t.abs(path.Join(dir, ".gitattributes"))))
		t.settings.dirs[dir] = found
	}
	return found
}
