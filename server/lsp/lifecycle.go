package lsp

import (
	"context"
	"maps"
	"slices"

	"go.lsp.dev/jsonrpc2"
	lsp "go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// editor is what the client can do.
type editor struct {
	// badgeDiagnostics stands in for lenses where there are none.
	badgeDiagnostics bool
	refreshes        bool
	progress         bool
	showsDocuments   bool
	watchesFiles     bool
	plainHover       bool
	commandLinks     bool
	// pickers says that the editor answers proofmark/ask, and pictures that its Markdown shows data: images.
	pickers, pictures bool
}

// initializeParams holds the few fields that matter, so that an oddity in any
// other of an editor's hundreds cannot keep the server from starting.
type initializeParams struct {
	RootURI          string   `json:"rootUri"`
	WorkspaceFolders []target `json:"workspaceFolders"`
	Capabilities     any      `json:"capabilities"`
	Options          any      `json:"initializationOptions"`
}

// target names a file or a folder. Its URI stays text, since one that is no file is no error.
type target struct {
	URI string `json:"uri"`
}

// path returns the file that the target names, or "".
func (t target) path() string {
	if u, err := uri.Parse(t.URI); err == nil && t.URI != "" && u.IsFile() {
		return u.FsPath()
	}
	return ""
}

// field follows keys through JSON objects, and returns nil where one is missing.
func field(value any, keys ...string) any {
	for _, key := range keys {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

func (s *server) initialize(_ context.Context, params initializeParams) (*lsp.InitializeResult, error) {
	can := func(keys ...string) bool { return field(params.Capabilities, keys...) == true }
	formats, _ := field(params.Capabilities, "textDocument", "hover", "contentFormat").([]any)
	e := &editor{
		refreshes:      can("workspace", "codeLens", "refreshSupport"),
		progress:       can("window", "workDoneProgress"),
		showsDocuments: can("window", "showDocument", "support"),
		watchesFiles:   can("workspace", "didChangeWatchedFiles", "dynamicRegistration"),
		plainHover:     len(formats) > 0 && !slices.Contains(formats, any("markdown")),
		commandLinks:   field(params.Options, "commandLinks") == true,
		pickers:        field(params.Options, "pickers") == true,
		pictures:       field(params.Options, "pictures") == true,
	}
	e.badgeDiagnostics = field(params.Capabilities, "textDocument", "codeLens") == nil && !e.refreshes
	if chosen, ok := field(params.Options, "badgeDiagnostics").(bool); ok {
		e.badgeDiagnostics = chosen
	}
	if !s.editor.CompareAndSwap(nil, e) {
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, "initialize was sent twice")
	}
	if len(params.WorkspaceFolders) == 0 {
		params.WorkspaceFolders = []target{{params.RootURI}}
	}
	s.mu.Lock()
	s.addFolders(params.WorkspaceFolders)
	s.mu.Unlock()
	return &lsp.InitializeResult{
		ServerInfo: lsp.ServerInfo{Name: "proofmark", Version: lsp.NewOptional(s.Version)},
		Capabilities: lsp.ServerCapabilities{
			TextDocumentSync: &lsp.TextDocumentSyncOptions{
				OpenClose: new(true), Change: new(lsp.TextDocumentSyncKindFull), Save: lsp.Boolean(true),
			},
			CodeLensProvider:       &lsp.CodeLensOptions{ResolveProvider: new(false)},
			HoverProvider:          lsp.Boolean(true),
			CodeActionProvider:     lsp.Boolean(true),
			ExecuteCommandProvider: lsp.ExecuteCommandOptions{Commands: slices.Sorted(maps.Keys(s.commands()))},
			Workspace: &lsp.WorkspaceOptions{
				WorkspaceFolders: &lsp.WorkspaceFoldersServerCapabilities{
					Supported: new(true), ChangeNotifications: lsp.Boolean(true),
				},
			},
		},
	}, nil
}

func (s *server) initialized(struct{}) error {
	s.mu.Lock()
	s.syncWorkspaces()
	s.mu.Unlock()
	if s.editor.Load().watchesFiles {
		everything := lsp.Registration{
			ID: "files", Method: "workspace/didChangeWatchedFiles",
			RegisterOptions: lsp.LSPAny(`{"watchers":[{"globPattern":"**/*"}]}`),
		}
		s.work.Go(func() {
			// Without it, changes are still found by the next request.
			_ = s.call(s.ctx, "client/registerCapability",
				lsp.RegistrationParams{Registrations: []lsp.Registration{everything}}, nil)
		})
	}
	return nil
}

// shutdown ends the work in progress. The connection stays open for exit.
func (s *server) shutdown(struct{}) error {
	s.cancelAll()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.folders = nil
	clear(s.documents)
	s.syncWorkspaces()
	return nil
}
