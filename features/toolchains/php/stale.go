package php

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/protocol"
)

// packages is composer.lock, or the list that Composer keeps of what it has installed.
type packages struct {
	Packages []struct {
		Name, Version    string
		Replace, Provide map[string]any
	}
}

// staleVendor compares the vendor folder, which no snapshot holds, with what composer.json and its
// lock file ask for. The tests load only that folder, so they pass whatever those two say.
func staleVendor(p toolchains.Pass) string {
	dir, place := p.Check.Cwd, toolchains.Place{Root: p.Root}
	var m manifest
	if discover.DecodeJSON([]byte(discover.Text(p.Files, path.Join(dir, "composer.json"))), &m) != nil {
		return ""
	}
	made := path.Join(dir, cmp.Or(m.Config.VendorDir, "vendor"), "composer")
	if !place.Has(made, "autoload_real.php") {
		return ""
	}
	var installed, locked packages
	if lock := discover.Text(p.Files, path.Join(dir, "composer.lock")); lock != "" &&
		discover.DecodeJSON([]byte(lock), &locked) != nil {
		return "composer.lock is not valid JSON: run `composer update`" + toolchains.In(dir)
	}
	// Composer 1 wrote a bare list, and a list over the size limit is not read.
	text := place.Read(made, "installed.json")
	if !place.Has(made, "installed.json") ||
		strings.HasPrefix(text, "{") && discover.DecodeJSON([]byte(text), &installed) == nil {
		if name := m.notInstalled(installed, locked); name != "" {
			return name + " is not installed as composer.json and composer.lock ask: run `composer install`" +
				toolchains.In(dir)
		}
	}
	if prefix := m.notMapped(place.Read(made, "autoload_psr4.php")); prefix != "" {
		return "the autoloader does not look for " + prefix + " where composer.json says: " +
			"run `composer dump-autoload`" + toolchains.In(dir)
	}
	return ""
}

// notInstalled names a package that is required and absent, or locked at another version.
func (m manifest) notInstalled(installed, locked packages) string {
	versions, others := map[string]string{}, map[string]any{}
	maps.Copy(others, m.Replace)
	maps.Copy(others, m.Provide)
	for _, p := range installed.Packages {
		versions[p.Name] = p.Version
		maps.Copy(others, p.Replace)
		maps.Copy(others, p.Provide)
	}
	for _, name := range slices.Sorted(maps.Keys(m.Require)) {
		// PHP itself and its extensions have no vendor's name.
		if strings.Contains(name, "/") && versions[strings.ToLower(name)] == "" && others[name] == nil {
			return name
		}
	}
	for _, p := range locked.Packages {
		if versions[p.Name] != p.Version {
			return p.Name
		}
	}
	return ""
}

// notMapped names a namespace whose folder is not on that namespace's line of the generated map.
func (m manifest) notMapped(generated string) string {
	for _, prefix := range slices.Sorted(maps.Keys(m.Autoload.PSR4)) {
		_, line, _ := strings.Cut(generated, "'"+strings.ReplaceAll(prefix, `\`, `\\`)+"' => ")
		line, _, _ = strings.Cut(line, "\n")
		for _, folder := range discover.Leaves(m.Autoload.PSR4[prefix]) {
			folder = path.Clean("/" + folder)
			if generated != "" && !strings.Contains(line, folder+"'") {
				return "`" + prefix + "`"
			}
		}
	}
	return ""
}

// shadowedSettings finds a changed settings file that PHPUnit passes over for another, which is often an ignored one.
func shadowedSettings(x *toolchains.Execution) (copies []protocol.Copy) {
	place := toolchains.Place{Root: x.Root}
	used := path.Join(x.Check.Cwd, phpunitSettings()[0])
	if !place.Has(used) || discover.ContainsAny(x.Check.Command+" "+x.Check.Script, " -c", "--configuration") {
		return nil
	}
	for _, name := range phpunitSettings()[1:] {
		if file := path.Join(x.Check.Cwd, name); slices.Contains(x.Changed, file) && x.InSnapshot(file) {
			copies = append(copies, protocol.Copy{Path: file, Loaded: used, Fix: "move that file away"})
		}
	}
	return copies
}
