package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"proofmark/drivers/toolset"
)

const runAxe = `axe.run(document, { resultTypes: ['violations'], iframes: false })` +
	`.then(({ violations }) => violations.map(v =>
	v.impact + ': ' + v.help + ' (' + v.id + '), ' + v.nodes.length + ' found: ' + ` +
	`v.nodes.slice(0, 5).map(n => n.target.join(' ')).join(', ')))`

func (s *step) audit(ctx context.Context) error {
	source := s.axeSource()
	if source == nil {
		return s.auditNames(ctx)
	}
	var problems []string
	_, err := s.remote(ctx, proto.RuntimeEvaluate{Expression: string(source)})
	if err == nil {
		var answer remote
		if answer, err = s.remote(ctx,
			proto.RuntimeEvaluate{Expression: runAxe, AwaitPromise: true, ReturnByValue: true}); err == nil {
			err = json.Unmarshal(answer.Result.Value, &problems)
		}
	}
	if err != nil {
		return fmt.Errorf("the project's axe-core failed: %w", err)
	}
	s.say("axe-core found %s\n%s", toolset.Count(len(problems), "problem"), strings.Join(problems, "\n"))
	return nil
}

// axeSource returns the axe-core of the workspace or of a project up to two folders down.
func (s *step) axeSource() []byte {
	root := os.DirFS(s.host.Root)
	for _, project := range []string{"", "*/", "*/*/"} {
		for _, store := range []string{"", ".pnpm/node_modules/"} {
			found, _ := fs.Glob(root, project+"node_modules/"+store+"axe-core/axe.min.js")
			for _, name := range found {
				if source, err := fs.ReadFile(root, name); err == nil {
					return source
				}
			}
		}
	}
	return nil
}

func (s *step) auditNames(ctx context.Context) error {
	var problems []string
	root, err := s.readTree(ctx)
	if err != nil {
		return err
	}
	root.each(func(n *node) bool {
		if !n.ignored && n.id != 0 && n.name == "" && (n.isControl() || n.role == "image") {
			problems = append(problems, fmt.Sprintf("%s [%s] has no name", n.role, s.refOf(n)))
		}
		// A named control's icon needs no name of its own.
		return n.ignored || !n.isControl() || n.name == ""
	})
	s.say("Found %s with no name\nOnly names were checked; with axe-core in the project, the audit is a full one.\n%s",
		toolset.Count(len(problems), "element"), strings.Join(problems, "\n"))
	return nil
}
