package snapshot

import "github.com/go-git/go-git/v5/plumbing"

// Put stores a file's content, so that Overlay can lay it over a tree, and returns its blob.
func (r *Repo) Put(tree string, content []byte) (string, error) {
	base, err := parseID(tree)
	if err != nil {
		return "", err
	}
	id, err := r.objects.write(base.format(), plumbing.BlobObject, content)
	return id.String(), err
}
