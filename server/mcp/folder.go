package mcp

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"proofmark/features/engine"
)

// rootsTimeout bounds the wait for a client's list of its folders.
const rootsTimeout = 5 * time.Second

// outsideProject reports whether a server was started in no project: some clients start
// one for all their windows, in the home folder or at the top of the disk.
func outsideProject(e *engine.Engine) bool {
	root := e.Workspace().Root
	home, _ := os.UserHomeDir() // without one, no folder is the home
	here, err := os.Stat(root)
	there, homeErr := os.Stat(home)
	return filepath.Dir(root) == root || err == nil && homeErr == nil && os.SameFile(here, there)
}

// locate finds a call's workspace for a server that was started outside any project: that of the
// turn whose hook announced the call, else of the latest open turn, else the client's first folder.
func (s *server) locate(ctx context.Context, request *sdk.CallToolRequest) (session, root string, err error) {
	roots, callers := s.clientRoots(ctx, request), engine.Callers(s.Dependencies)
	announced := func(caller engine.Caller) bool {
		return slices.ContainsFunc(caller.Running, func(name string) bool {
			return strings.HasSuffix(name, request.Params.Name)
		})
	}
	inWindow := func(caller engine.Caller) bool { return len(roots) == 0 || slices.Contains(roots, caller.Root) }
	for _, fits := range []func(engine.Caller) bool{
		func(caller engine.Caller) bool { return inWindow(caller) && announced(caller) }, inWindow,
	} {
		if i := slices.IndexFunc(callers, fits); i >= 0 {
			return callers[i].Session, callers[i].Root, nil
		}
	}
	if len(roots) > 0 {
		return "", roots[0], nil
	}
	if s.Engine.Workspace().GitDir != "" { // the home folder is itself a repository
		return "", s.Engine.Workspace().Root, nil
	}
	return "", "", errors.New("this server was started in " + s.Engine.Workspace().Root +
		", which is no project, and no hook has said where you work; ask the user to run `proofmark install` in the " +
		"project")
}

// clientRoots lists the workspaces of the folders that the client has open, if it says.
//
//nolint:staticcheck // the protocol is giving up roots, and today's clients still have them
func (s *server) clientRoots(ctx context.Context, request *sdk.CallToolRequest) (roots []string) {
	if client := request.ClientCapabilities(); client == nil || client.RootsV2 == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, rootsTimeout)
	defer cancel()
	listed, err := request.Session.ListRoots(ctx, nil)
	if err != nil {
		return nil
	}
	for _, root := range listed.Roots {
		dir := root.URI // some clients send a plain path
		if address, err := url.Parse(root.URI); err == nil && address.Scheme == "file" {
			if dir = address.Path; filepath.VolumeName(strings.TrimPrefix(dir, "/")) != "" {
				dir = strings.TrimPrefix(dir, "/")
			}
		}
		if e, err := engine.Open(dir, s.Dependencies); err == nil && filepath.IsAbs(dir) && !outsideProject(e) {
			roots = append(roots, e.Workspace().Root)
		}
	}
	return roots
}
