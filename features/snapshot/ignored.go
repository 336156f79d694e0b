package snapshot

import (
	"context"
	"strings"
)

// Ignored returns those of the paths that git ignores and does not track, and that are therefore in no snapshot.
func (r *Repo) Ignored(ctx context.Context, paths []string) ([]string, error) {
	if r.ws.GitDir == "" || len(paths) == 0 {
		return nil, nil
	}
	out, err := git{root: r.ws.Root, stdin: []byte(strings.Join(paths, "\x00") + "\x00")}.run(ctx, "check-ignore", "-z",
		"--stdin")
	if answeredNo(err) {
		return nil, nil
	}
	return strings.FieldsFunc(string(out), func(c rune) bool { return c == 0 }), err
}
