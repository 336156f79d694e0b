package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"proofmark/server/e2e/rig"
)

func TestEveryLinkInTheManualResolves(t *testing.T) {
	repo := os.DirFS(rig.Repo(t))
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md", "editors/*/*.md", "testdata/*/README.md"} {
		pages, _ := fs.Glob(repo, pattern)
		if len(pages) == 0 {
			t.Errorf("no page matches %s", pattern)
		}
		for _, page := range pages {
			for _, err := range brokenLinks(repo, page) {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}

func TestABrokenLinkIsFound(t *testing.T) {
	for link, broken := range map[string]bool{
		"[x](b.md#the-gates-max_retries)":        false,
		"[x](b.md#limits-1)":                     false,
		"[x](#top)":                              false,
		"[x](https://example.com/gone.md)":       false,
		"`[x](gone.md)`":                         false,
		"[x](gone.md)":                           true,
		"![x](gone.png)":                         true,
		"[x](#limits)":                           true,
		"[x](b.md#limits-2)":                     true,
		"[x](b.md#comment)":                      true,
		"| a |\n|---|\n| [x](../docs/gone.md) |": true,
	} {
		files := fstest.MapFS{
			"docs/a.md": {Data: []byte("# Top\n\n" + link + "\n")},
			"docs/b.md": {Data: []byte("# The gate's `max_retries`\n## Limits\n## Limits\n```sh\n# comment\n```\n")},
		}
		if errs := brokenLinks(files, "docs/a.md"); (len(errs) > 0) != broken {
			t.Errorf("%s: got %v, want broken = %v", link, errs, broken)
		}
	}
}

// brokenLinks returns an error for each relative link of a page that leads to no file or no heading.
func brokenLinks(files fs.FS, page string) []error {
	links, _, err := readMarkdown(files, page)
	if err != nil {
		return []error{err}
	}
	var errs []error
	for _, link := range links {
		if err := followLink(files, page, link); err != nil {
			errs = append(errs, fmt.Errorf("the link to %s: %w", link, err))
		}
	}
	return errs
}

func followLink(files fs.FS, page, link string) error {
	target, err := url.Parse(link)
	if err != nil || target.IsAbs() {
		return err
	}
	if target.Path != "" {
		page = path.Join(path.Dir(page), target.Path)
	}
	if target.Fragment == "" {
		_, err = fs.Stat(files, page)
		return err
	}
	_, anchors, err := readMarkdown(files, page)
	if err == nil && !slices.Contains(anchors, target.Fragment) {
		return errors.New("no such heading")
	}
	return err
}

// readMarkdown returns the targets of a page's links and pictures, and the anchors of its headings.
func readMarkdown(files fs.FS, page string) (links, anchors []string, err error) {
	source, err := fs.ReadFile(files, page)
	if err != nil {
		return nil, nil, err
	}
	root := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	seen := map[string]int{}
	err = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			links = append(links, string(node.Destination))
		case *ast.Image:
			links = append(links, string(node.Destination))
		case *ast.Heading:
			anchor := headingAnchor(string(node.Lines().Value(source)))
			if seen[anchor]++; seen[anchor] > 1 {
				anchor = fmt.Sprintf("%s-%d", anchor, seen[anchor]-1)
			}
			anchors = append(anchors, anchor)
		}
		return ast.WalkContinue, nil
	})
	return links, anchors, err
}

// headingAnchor names a heading as GitHub does: in lower case, with hyphens for spaces and no punctuation.
func headingAnchor(heading string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}
