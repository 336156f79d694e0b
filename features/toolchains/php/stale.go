package php

import (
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
	Packages []lockedPackage
	// PackagesDev and ContentHash are the lock file's, and Dev is false after an install with --no-dev.
	PackagesDev []lockedPackage `json:"packages-dev"`
	ContentHash string          `json:"content-hash"`
	Dev         *bool
}

type lockedPackage struct {
	Name, Version, Type       string
	Require, Replace, Provide map[string]any
}

func (p packages) hasDev() bool { return p.Dev == nil || *p.Dev }

func (p packages) hasPlugin() bool {
	return slices.ContainsFunc(p.Packages, func(p lockedPackage) bool { return p.Type == "composer-plugin" })
}

// staleVendor compares the vendor folder, which no snapshot holds, with what composer.json and its
// lock file ask for. The tests load only that folder, so they pass whatever those two say.
func staleVendor(p toolchains.Pass) string {
	dir := p.Check.Cwd
	place, in := toolchains.Place{Root: p.Root, Cwd: dir}, toolchains.In(dir)
	text := discover.Text(p.Files, path.Join(dir, "composer.json"))
	var m manifest
	if discover.DecodeJSON([]byte(text), &m) != nil {
		return ""
	}
	made := path.Join(dir, m.vendorDir(), "composer")
	if !place.Has(made, "autoload_real.php") {
		return ""
	}
	var installed, locked packages
	lock := discover.Text(p.Files, path.Join(dir, "composer.lock"))
	if lock == "" {
		lock = place.Read(dir, "composer.lock") // A library's lock file is often an ignored one.
	}
	if lock != "" && discover.DecodeJSON([]byte(lock), &locked) != nil {
		return "composer.lock is not valid JSON: run `composer update`" + in
	}
	// Composer 1 wrote a bare list, and a list over the size limit is not read.
	list := place.Read(made, "installed.json")
	known := !place.Has(made, "installed.json") ||
		strings.HasPrefix(list, "{") && discover.DecodeJSON([]byte(list), &installed) == nil
	if name := m.notInstalled(installed, locked); name != "" && known {
		return name + " is not installed as composer.json and composer.lock ask: run `composer install`" + in
	}
	// Unless a list says that development packages are installed, Composer leaves autoload-dev out.
	mapsDev := installed.Dev != nil && *installed.Dev
	if how := m.staleAutoloader(place, made, mapsDev, !known || installed.hasPlugin()); how != "" {
		return how + ": run `composer dump-autoload`" + in
	}
	if len(installed.Packages) == 0 || locked.ContentHash == contentHash(text) {
		return ""
	}
	if name := m.unwanted(installed); name != "" {
		return name + " is installed, but composer.json no longer asks for it: run `composer update`" + in
	}
	// The agent's run is judged in a hook, which must be quick and start none of the project's programs.
	if p.ByAgent {
		return "no composer.lock shows that the installed packages fit composer.json: run `proofmark verify`"
	}
	if lock == "" {
		lock = lockOf(list)
	}
	switch fits, err := composerAccepts(text, lock); {
	case err != nil:
		return "Composer could not say whether the installed packages fit composer.json (" + err.Error() +
			"): run `composer update --lock`" + in
	case !fits:
		return "the installed packages are not versions that composer.json allows: run `composer update`" + in
	}
	return ""
}

// notInstalled names a package that is required and absent, or locked at another version.
func (m manifest) notInstalled(installed, locked packages) string {
	versions, others := map[string]string{}, map[string]any{}
	maps.Copy(others, m.Replace)
	maps.Copy(others, m.Provide)
	for _, p := range installed.Packages {
		versions[strings.ToLower(p.Name)] = p.Version
		maps.Copy(others, p.Replace)
		maps.Copy(others, p.Provide)
	}
	required, pinned := slices.Sorted(maps.Keys(m.Require)), locked.Packages
	if installed.hasDev() {
		required = append(required, slices.Sorted(maps.Keys(m.RequireDev))...)
		pinned = slices.Concat(pinned, locked.PackagesDev)
	}
	for _, name := range required {
		// PHP itself and its extensions have no vendor's name.
		if strings.Contains(name, "/") && versions[strings.ToLower(name)] == "" && others[name] == nil {
			return name
		}
	}
	for _, p := range pinned {
		if versions[strings.ToLower(p.Name)] != p.Version {
			return p.Name
		}
	}
	return ""
}

// unwanted names an installed package that neither the project nor another package requires.
func (m manifest) unwanted(installed packages) string {
	required := map[string]bool{}
	for _, p := range append([]lockedPackage{{Require: m.Require}, {Require: m.RequireDev}}, installed.Packages...) {
		for name := range p.Require {
			required[strings.ToLower(name)] = true
		}
	}
	for _, p := range installed.Packages {
		names := slices.AppendSeq(slices.AppendSeq([]string{p.Name}, maps.Keys(p.Replace)), maps.Keys(p.Provide))
		if !slices.ContainsFunc(names, func(name string) bool { return required[strings.ToLower(name)] }) {
			return p.Name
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
