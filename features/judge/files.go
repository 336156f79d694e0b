package judge

import (
	"path"
	"slices"
	"strings"
)

// isFixture reports whether a file is data for tests, whatever language it is in.
func isFixture(file string) bool {
	return InFolder(file, "testdata", "fixtures", "__fixtures__", "test-fixtures", "__snapshots__")
}

// isMedia reports whether a file is a picture, a font, a sound or a film that is no test's data.
func (l *Languages) isMedia(file string) bool {
	return !l.IsTest(file) && !isFixture(file) && hasSuffix(strings.ToLower(file),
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
func (l *Languages) isProse(file string) bool {
	if l.Of(file) != "" {
		return false
	}
	name := strings.ToLower(path.Base(file))
	ext := path.Ext(name)
	stem := strings.TrimSuffix(name, ext)
	text := slices.Contains([]string{".md", ".markdown", ".mdx", ".rst", ".adoc"}, ext)
	if l.IsTest(file) {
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
func (l *Languages) isInfrastructure(file string) bool {
	if InFolder(file, ".github", ".gitlab", ".circleci", ".buildkite", ".ci", ".devcontainer", ".vscode", ".idea",
		".zed", ".husky") {
		return true
	}
	if l.IsTest(file) {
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
	if l.Of(file) != "" {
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
