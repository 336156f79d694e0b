package judge

import (
	"path"
	"slices"
	"strings"
)

// Language names the language that a file is source in, or is a manifest for.
// It returns "" for all other files. The names are those of a toolchain's Languages. They
// are kept here because a file is code, and needs proof, even where no toolchain knows it.
func Language(file string) string {
	name := path.Base(file)
	if language := manifestLanguage(name); language != "" {
		return language
	}
	switch strings.ToLower(path.Ext(name)) {
	case ".go":
		return "go"
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte", ".astro":
		return "javascript"
	case ".html", ".htm", ".css", ".scss", ".sass", ".less", ".styl":
		return "web"
	case ".py", ".pyi", ".pyx":
		return "python"
	case ".rs":
		return "rust"
	case ".java", ".kt", ".kts", ".scala", ".groovy", ".gradle":
		return "jvm"
	case ".cs", ".fs", ".fsx", ".vb", ".razor", ".cshtml", ".csproj", ".fsproj", ".vbproj", ".sln", ".slnx":
		return "dotnet"
	case ".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx", ".m", ".mm", ".cu", ".cmake":
		return "c"
	case ".s", ".asm":
		return "assembly"
	case ".sh", ".bash", ".zsh", ".fish", ".ps1", ".bat", ".cmd":
		return "shell"
	case ".mk":
		return "make"
	case ".rb", ".rake", ".ru", ".erb":
		return "ruby"
	case ".php", ".phtml":
		return "php"
	case ".ex", ".exs":
		return "elixir"
	case ".dart":
		return "dart"
	case ".swift", ".erl", ".lua", ".r", ".clj", ".cljs", ".zig", ".nim", ".hs", ".ml", ".pl", ".pm", ".jl",
		".sql", ".proto", ".sol", ".tcl", ".vim", ".el", ".ipynb":
		return "other"
	}
	return ""
}

func manifestLanguage(name string) string {
	switch name {
	case "go.mod", "go.sum", "go.work", "go.work.sum":
		return "go"
	case "package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "pnpm-workspace.yaml",
		"yarn.lock", "bun.lock", "bun.lockb", "deno.json", "deno.jsonc", "deno.lock", "tsconfig.json":
		return "javascript"
	case "pyproject.toml", "setup.cfg", "pytest.ini", "tox.ini", "uv.lock", "poetry.lock", "Pipfile", "Pipfile.lock":
		return "python"
	case "Cargo.toml", "Cargo.lock":
		return "rust"
	case "pom.xml", "gradle.properties":
		return "jvm"
	case "CMakeLists.txt":
		return "c"
	case "Makefile", "makefile", "GNUmakefile", "justfile", "Justfile", ".justfile":
		return "make"
	case "Gemfile", "Gemfile.lock", "Rakefile":
		return "ruby"
	case "composer.json", "composer.lock":
		return "php"
	}
	if strings.HasSuffix(name, ".gemspec") {
		return "ruby"
	}
	if strings.HasPrefix(name, "requirements") && strings.HasSuffix(name, ".txt") {
		return "python"
	}
	return ""
}

// IsTest reports whether a file is a test, or lies in a folder of tests.
func IsTest(file string) bool {
	if InFolder(file, "test", "tests", "__tests__", "__mocks__", "__snapshots__", "spec", "testdata", "e2e",
		"androidTest") {
		return true
	}
	name := path.Base(file)
	if strings.Contains(name, ".test.") || strings.Contains(name, ".spec.") || name == "conftest.py" {
		return true
	}
	stem := strings.TrimSuffix(name, path.Ext(name))
	switch Language(file) {
	case "":
		return false
	case "go":
		return strings.HasSuffix(stem, "_test")
	case "php":
		return hasSuffix(stem, "Test", "_test")
	case "jvm", "dotnet":
		return hasSuffix(stem, "Test", "Tests", "Spec", "IT") || strings.Contains(file, ".Tests/")
	}
	return stem == "test" || stem == "tests" || hasSuffix(stem, "_test", "_tests", "_spec", "-test") ||
		strings.HasPrefix(stem, "test_") || strings.HasPrefix(stem, "test-")
}

// IsSource reports whether a file is a program, which a run must compile or load
// to prove. Any other file, such as a template or a shell script, need only be opened.
func IsSource(file string) bool {
	language := Language(file)
	return !slices.Contains([]string{"", "web", "shell", "make"}, language) &&
		manifestLanguage(path.Base(file)) == "" && !isFixture(file) &&
		!hasSuffix(file, ".sql", ".proto", ".erb", ".blade.php") &&
		!hasSuffix(file, ".cmake", ".gradle", ".gradle.kts", "proj", ".sln", ".slnx")
}

// isFixture reports whether a file is data for tests, whatever language it is in.
func isFixture(file string) bool {
	return InFolder(file, "testdata", "fixtures", "__fixtures__", "test-fixtures", "__snapshots__")
}

// isMedia reports whether a file is a picture, a font, a sound or a film that is no test's data.
func isMedia(file string) bool {
	return !IsTest(file) && !isFixture(file) && hasSuffix(strings.ToLower(file),
		".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".avif", ".ico", ".icns", ".bmp", ".tiff", ".pdf",
		".woff", ".woff2", ".ttf", ".otf", ".eot", ".mp3", ".wav", ".ogg", ".flac", ".mp4", ".webm", ".mov")
}

// IsAgentFile reports whether a file belongs to Proofmark or to an agent. Such files need no proof,
// and make no evidence stale.
func IsAgentFile(file string, agentFolders []string) bool {
	return path.Base(file) == ".mcp.json" ||
		InFolder(file, ".proofmark", ".ironbee", ".z-engine", ".agents") || InFolder(file, agentFolders...)
}

// isProse reports whether a file is written for people. Markdown among sources
// and tests is not: it may be embedded, rendered or compared.
func isProse(file string) bool {
	if Language(file) != "" {
		return false
	}
	name := strings.ToLower(path.Base(file))
	ext := path.Ext(name)
	stem := strings.TrimSuffix(name, ext)
	text := slices.Contains([]string{".md", ".markdown", ".mdx", ".rst", ".adoc"}, ext)
	if IsTest(file) {
		return false
	}
	if text || ext == "" || ext == ".txt" {
		first, _, _ := strings.Cut(stem, "-")
		if slices.Contains([]string{"readme", "license", "licence", "copying", "notice", "authors", "changelog",
			"contributing", "codeowners", "agents", "claude"}, first) {
			return true
		}
	}
	if text {
		return !InFolder(file, "src", "lib", "app", "pkg", "internal", "cmd", "fixtures", "templates", "prompts",
			"resources")
	}
	picture := slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".pdf"}, ext)
	docs := InFolder(file, "docs", "doc", "screenshots")
	return docs && (picture || ext == ".txt") || picture && path.Dir(file) == "."
}

// isInfrastructure reports whether a file configures CI, containers, deployment, git or an editor,
// which no local check exercises.
func isInfrastructure(file string) bool {
	if InFolder(file, ".github", ".gitlab", ".circleci", ".buildkite", ".ci", ".devcontainer", ".vscode", ".idea",
		".zed", ".husky") {
		return true
	}
	if IsTest(file) {
		return false
	}
	name := path.Base(file)
	switch name {
	case ".gitignore", ".gitattributes", ".gitmodules", ".gitkeep", ".mailmap", ".git-blame-ignore-revs",
		".editorconfig",
		".DS_Store", ".cursorrules", ".cursorignore", ".dockerignore", ".gitlab-ci.yml", ".travis.yml", "Jenkinsfile",
		"azure-pipelines.yml", "bitbucket-pipelines.yml", ".pre-commit-config.yaml", "renovate.json",
		"Procfile", "fly.toml", "vercel.json", "netlify.toml", "render.yaml":
		return true
	}
	if Language(file) != "" {
		return false
	}
	stem, _, _ := strings.Cut(name, ".")
	yaml := hasSuffix(name, ".yml", ".yaml")
	return stem == "Dockerfile" || stem == "Containerfile" ||
		hasSuffix(name, ".dockerfile", ".Dockerfile", ".tf", ".tfvars") ||
		yaml && (stem == "compose" || stem == "docker-compose" ||
			InFolder(file, "k8s", "kubernetes", "helm", "charts", "deploy"))
}

// InFolder reports whether any folder above a file has one of the names.
func InFolder(file string, names ...string) bool {
	for folder := range strings.SplitSeq(path.Dir(file), "/") {
		if slices.Contains(names, folder) {
			return true
		}
	}
	return false
}

func hasSuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}
