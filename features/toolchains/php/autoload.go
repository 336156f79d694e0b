package php

import (
	"maps"
	"path"
	"slices"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/output"
)

// autoload is the section of that name in a composer.json, or the one for development.
type autoload struct {
	PSR4            map[string]any `json:"psr-4"`
	PSR0            map[string]any `json:"psr-0"`
	Files, Classmap []string
}

// mapping is a file or folder that is autoloaded, as a path with a leading slash, and its namespace if it has one.
type mapping struct{ prefix, path string }

// mappings lists what the sections ask for, by the name of the file in which Composer writes it down.
func mappings(sections ...autoload) map[string][]mapping {
	all := map[string][]mapping{"autoload_psr4.php": nil, "autoload_namespaces.php": nil, "autoload_files.php": nil}
	add := func(generated, prefix string, paths []string) {
		for _, written := range paths {
			all[generated] = append(all[generated], mapping{prefix, path.Clean("/" + written)})
		}
	}
	for _, section := range sections {
		for _, prefix := range slices.Sorted(maps.Keys(section.PSR4)) {
			add("autoload_psr4.php", prefix, discover.Leaves(section.PSR4[prefix]))
		}
		for _, prefix := range slices.Sorted(maps.Keys(section.PSR0)) {
			add("autoload_namespaces.php", prefix, discover.Leaves(section.PSR0[prefix]))
		}
		add("autoload_files.php", "", section.Files)
	}
	return all
}

var ownPath = output.Pattern("", `\$baseDir \. '([^']*)'`)

// staleAutoloader says how the autoloader in the folder made differs from the one that composer.json describes.
// A plugin may add paths that composer.json does not name.
func (m manifest) staleAutoloader(place toolchains.Place, made string, hasDev, hasPlugin bool) string {
	sections := []autoload{m.Autoload, m.AutoloadDev}
	described := mappings(sections...)
	if !hasDev {
		sections = sections[:1]
	}
	needed := mappings(sections...)
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		generated := place.Read(made, name)
		if generated == "" && place.Has(made, name) {
			continue // It is over the size limit.
		}
		// Composer writes a path in the vendor folder from there.
		fromTop := strings.ReplaceAll(generated, "$vendorDir . '", path.Join("/", m.vendorDir()))
		for _, wanted := range needed[name] {
			if !wanted.isIn(fromTop) {
				return "the autoloader does not look in `." + wanted.path + "` as composer.json says"
			}
		}
		for _, found := range ownPath.Compiled().FindAllStringSubmatch(generated, -1) {
			isFound := func(other mapping) bool { return other.path == path.Clean("/"+found[1]) }
			if !hasPlugin && !slices.ContainsFunc(described[name], isFound) {
				return "the autoloader looks in `." + found[1] + "`, which composer.json does not name"
			}
		}
	}
	for _, section := range sections {
		for _, written := range section.Classmap {
			if !strings.Contains(written, "*") && !place.Has(place.Cwd, written) {
				return "the classmap of composer.json names `" + written + "`, which does not exist"
			}
		}
	}
	return ""
}

// isIn reports whether a generated map has the path, on its namespace's line if it has a namespace.
func (m mapping) isIn(generated string) bool {
	if m.prefix != "" {
		_, generated, _ = strings.Cut(generated, "'"+strings.ReplaceAll(m.prefix, `\`, `\\`)+"' => ")
		generated, _, _ = strings.Cut(generated, "\n")
	}
	return strings.Contains(generated, m.path+"'")
}
