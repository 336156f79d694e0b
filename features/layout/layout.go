// Package layout reads from a project's manifests where it keeps the code of each platform, and how its servers start.
package layout

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"proofmark/features/judge"
	"proofmark/features/toolchains/shell"
	"proofmark/protocol"
)

const (
	scripts = "*.{js,mjs,cjs,ts,mts}"
	// maxPatterns bounds the patterns that an install writes for one platform, and maxApps the apps that it proposes.
	maxPatterns, maxApps = 30, 10
)

// Layout is where a project keeps the code of each platform, and how its servers start.
type Layout struct {
	files     fs.FS
	languages *judge.Languages
	// Paths lists the project's own files, and Patterns holds globs by platform.
	Paths    []string
	Patterns map[string][]string
	Apps     []protocol.App
	// fronts names the apps that serve pages.
	fronts []string
}

// Read goes by the project's manifests. One that cannot be read says nothing.
func Read(ctx context.Context, languages *judge.Languages, files fs.FS) (Layout, error) {
	l := Layout{files: files, languages: languages, Patterns: map[string][]string{}}
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !entry.IsDir():
			l.Paths = append(l.Paths, name)
		// Samples and other people's code say nothing of what the project is.
		case slices.Contains([]string{"testdata", "fixtures", "vendor", "third_party", "node_modules"}, entry.Name()):
			return fs.SkipDir
		}
		return ctx.Err()
	})
	for _, name := range l.Paths {
		switch base := path.Base(name); {
		case l.languages.IsTest(name) || judge.InFolder(name, "examples", "example", "docs") ||
			strings.ContainsAny(name, `*?[]{}\`):
		case base == "package.json":
			l.readNode(path.Dir(name))
		case base == "pyproject.toml" || base == "requirements.txt" || base == "Pipfile":
			l.readPython(path.Dir(name), strings.ToLower(l.text(name)))
		}
	}
	for i, app := range l.Apps {
		for _, other := range l.Apps {
			if slices.Contains(l.fronts, app.Name) && !slices.Contains(l.fronts, other.Name) {
				l.Apps[i].DependsOn = append(l.Apps[i].DependsOn, other.Name)
			}
		}
	}
	return l, err
}

func (l *Layout) text(name string) string {
	data, _ := fs.ReadFile(l.files, name)
	return string(data)
}

// add gives platforms a pattern, if it matches a file.
func (l *Layout) add(pattern string, platforms ...string) {
	for _, platform := range platforms {
		if !slices.Contains(l.Patterns[platform], pattern) && len(l.matches(pattern)) > 0 {
			l.Patterns[platform] = append(l.Patterns[platform], pattern)
		}
	}
}

func (l *Layout) matches(pattern string) []string {
	return slices.DeleteFunc(slices.Clone(l.Paths), func(file string) bool {
		return !judge.Matches([]string{pattern}, file) || l.languages.IsTest(file)
	})
}

// propose adds an app, unless an earlier one has its port.
func (l *Layout) propose(name, dir, command string, port int, front bool) {
	ready := fmt.Sprint("http://localhost:", port)
	if port == 0 || len(l.Apps) == maxApps ||
		slices.ContainsFunc(l.Apps, func(app protocol.App) bool { return app.Ready == ready }) {
		return
	}
	if slices.ContainsFunc(l.Apps, func(app protocol.App) bool { return app.Name == name }) {
		name += "-" + strconv.Itoa(port)
	}
	app := protocol.App{Name: name, Command: command, Ready: ready}
	if dir != "." {
		app.Cwd = dir
	}
	// A path goes to the first app.
	if front {
		l.Apps, l.fronts = slices.Insert(l.Apps, len(l.fronts), app), append(l.fronts, name)
	} else {
		l.Apps = append(l.Apps, app)
	}
}

func (l *Layout) readNode(dir string) {
	var manifest struct {
		Scripts, Dependencies, DevDependencies map[string]string
		Bin                                    any
	}
	_ = json.Unmarshal([]byte(l.text(path.Join(dir, "package.json"))), &manifest)
	uses := func(names string) bool {
		return slices.ContainsFunc(strings.Fields(names), func(name string) bool {
			return manifest.Dependencies[name]+manifest.DevDependencies[name] != ""
		})
	}
	under := func(folder string) string { return path.Join(dir, folder, "**", scripts) }
	front := uses("vite next nuxt astro react-scripts @angular/core @sveltejs/kit parcel webpack-dev-server") &&
		!uses("vitepress")
	server := uses("express fastify koa hono @nestjs/core @hapi/hapi")
	for _, folder := range strings.Fields("src app pages lib hooks utils stores") {
		if front {
			l.add(under(folder), "browser")
		} else if server {
			l.add(under(folder), "node", "backend")
		} else if manifest.Bin != nil {
			l.add(under(folder), "terminal")
		}
	}
	manager := "npm"
	for lock, name := range map[string]string{"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"} {
		if slices.Contains(l.Paths, path.Join(dir, lock)) || slices.Contains(l.Paths, lock) {
			manager = name
		}
	}
	ports := map[string]int{
		"vite": 5173, "next": 3000, "nuxt": 3000, "nuxi": 3000, "astro": 4321, "react-scripts": 3000, "ng": 4200,
	}
	for _, name := range strings.Fields("dev dev:web dev:client dev:api dev:server api server start:dev start") {
		line := manifest.Scripts[name]
		words, command := strings.Fields(line), manager+" run "+name
		i := slices.IndexFunc(words, func(word string) bool {
			return slices.Contains(l.Paths, path.Join(dir, word)) && l.languages.IsSource(word)
		})
		switch {
		case len(words) == 0 || strings.Contains(line, "concurrently") || strings.HasPrefix(line, "next start"):
		case ports[words[0]] > 0:
			settings := ""
			for _, file := range l.matches(path.Join(dir, words[0]+".config.*")) {
				settings += l.text(file)
			}
			l.propose("web", dir, command, portIn(line+" "+settings, ports[words[0]]), true)
		case i >= 0:
			entry := path.Join(dir, words[i])
			port := portIn(line+" "+l.text(entry), 0)
			if l.propose("api", dir, command, port, false); port > 0 && path.Dir(entry) != dir {
				l.add(path.Join(path.Dir(entry), "**", scripts), "node", "backend")
			} else if port > 0 {
				l.add(entry, "node", "backend")
			}
		}
	}
}

func (l *Layout) readPython(dir, manifest string) {
	has := func(words string) bool {
		return slices.ContainsFunc(strings.Fields(words), func(word string) bool {
			return strings.Contains(manifest, word)
		})
	}
	platforms := []string{"terminal"}
	if has("fastapi flask django starlette litestar") {
		platforms = []string{"python", "backend"}
	} else if !has("[project.scripts] [tool.poetry.scripts]") {
		return
	}
	for _, file := range l.matches(path.Join(dir, "**", "*.py")) {
		rel := strings.TrimPrefix(file, dir+"/")
		folder, _, nested := strings.Cut(rel, "/")
		if nested && !slices.Contains(strings.Fields("docs scripts examples migrations alembic tools"), folder) &&
			folder[0] != '.' {
			l.add(path.Join(dir, folder, "**", "*.py"), platforms...)
		}
		if !slices.Contains(strings.Fields("main.py app.py api.py server.py manage.py __init__.py"), path.Base(file)) {
			continue
		}
		module := strings.TrimSuffix(strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(rel, "src/"), ".py"), "/",
			"."), ".__init__")
		python := "python3"
		if slices.Contains(l.Paths, path.Join(dir, "uv.lock")) {
			python = "uv run python"
		}
		switch text := "\n" + l.text(file); {
		case strings.Contains(text, "\napp = FastAPI("):
			l.propose("api", dir, python+" -m uvicorn "+shell.Join(module+":app")+" --port 8000", 8000, false)
		case strings.Contains(text, "app = Flask("):
			l.propose("api", dir, python+" -m flask --app "+shell.Join(module)+" run --port 5000", 5000, false)
		case rel == "manage.py":
			l.propose("api", dir, python+" manage.py runserver 8000", 8000, false)
		}
	}
}

// portIn returns the first number that a script or source gives as a port to listen on, or else the usual one.
func portIn(text string, usual int) int {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return strings.ContainsRune(" \t\r\n=:(),;|?.'\"", r)
	})
	for i := 1; i < len(words); i++ {
		port, err := strconv.Atoi(words[i])
		if err == nil && port > 1023 && port < 65536 &&
			slices.Contains([]string{"port", "--port", "-p", "listen"}, words[i-1]) {
			return port
		}
	}
	return usual
}

// Missing lists a platform's patterns that match a file which its standard ones do not.
func (l *Layout) Missing(platform string, standard []string) []string {
	missing := slices.DeleteFunc(slices.Clone(l.Patterns[platform]), func(pattern string) bool {
		return !slices.ContainsFunc(l.matches(pattern), func(file string) bool {
			return !judge.Matches(standard, file)
		})
	})
	return missing[:min(len(missing), maxPatterns)]
}

// SetApps returns the shell line that configures the apps.
func (l *Layout) SetApps() string {
	list, _ := json.Marshal(l.Apps) // It holds only strings.
	return shell.Join("proofmark", "config", "set", "apps", string(list))
}
