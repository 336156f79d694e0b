package workspace

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"proofmark/protocol"
)

// layout runs a shell script in a new folder, whose "home" is the home folder,
// and returns a function that makes paths in it absolute.
func layout(t *testing.T, script string) func(string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	at := func(path string) string { return filepath.Join(dir, path) }
	for name, value := range map[string]string{
		"HOME": at("home"), "USERPROFILE": at("home"), "PROOFMARK_HOME": at("own/.proofmark"),
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1",
	} {
		t.Setenv(name, value)
	}
	cmd := exec.Command("sh", "-ec", `unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
		git() { command git -c user.name=Test -c user.email=test@example.com -c protocol.file.allow=always "$@"; }
		repo() { git init -q "$1"; git -C "$1" commit -q --allow-empty -m x; }
		file() { for f; do mkdir -p "$(dirname "$f")"; : >"$f"; done; }
		`+script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return at
}

func someFolders() protocol.Folders {
	return protocol.Folders{
		BuildFiles:   []string{"go.mod", "package.json", "Cargo.toml", "Makefile", "*.csproj"},
		Installed:    []protocol.InstalledFolder{{Name: "node_modules", Beside: []string{"package.json"}}},
		BuildMarkers: []string{"CMakeCache.txt"},
	}
}

func find(t *testing.T, dir string) Workspace {
	t.Helper()
	w, err := Find(dir, someFolders())
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestFind(t *testing.T) {
	at := layout(t, `repo main; repo lib; git -C main worktree add -q ../linked; git -C main submodule -q add ../lib sub
		file main/web/.proofmark/config.json main/odd/.git/x linked/deep/x; ln -s linked link
		file plain/.proofmark/config.json plain/a/x bee/.ironbee/config.local.json bee/a/x bare/a/x
		file home/.ironbee/config.json home/.proofmark/config.json home/a/x own/.proofmark/config.json own/a/x`)
	t.Setenv("GIT_DIR", at("lib/.git"))
	t.Setenv("GIT_WORK_TREE", at("lib"))
	main, linked := [3]string{"main", "main/.git", "main/.git"}, [3]string{
		"linked", "main/.git/worktrees/linked", "main/.git",
	}
	states := map[string]string{}
	for dir, want := range map[string][3]string{
		"main": main, "main/web": main, "main/odd": main, "main/.git/refs": main, "main/deleted/folder": main,
		"linked/deep": linked, "link": linked, "link/deep/x": linked,
		"main/sub": {"main/sub", "main/.git/modules/sub", "main/.git/modules/sub"},
		"plain/a":  {"plain"}, "bee/a": {"bee"}, "bare/a": {"bare/a"}, "bare/a/x": {"bare/a"}, "home/a": {"home/a"},
		"own/a": {"own/a"},
	} {
		for i, path := range want {
			if path != "" {
				want[i] = at(path)
			}
		}
		w := find(t, at(dir))
		if got := [3]string{w.Root, w.GitDir, w.CommonDir}; got != want {
			t.Errorf("%s: got %q, want %q", dir, got, want)
		}
		states[w.State] = w.Root
	}
	if len(states) != 8 {
		t.Errorf("want one state folder for each of 8 workspaces: %q", states)
	}
}

func TestFindSaysWhatIsWrong(t *testing.T) {
	at := layout(t, `repo main; git -C main worktree add -q ../orphan; rm -rf main; mkdir junk; echo hello >junk/.git`)
	for dir, want := range map[string]string{
		"orphan": "git worktree repair", "junk": "does not name a git folder", "none": "there is no folder",
	} {
		if _, err := Find(at(dir), someFolders()); err == nil || !strings.Contains(err.Error(), want) ||
			!strings.Contains(err.Error(), at(dir)) {
			t.Errorf("%s: %v", dir, err)
		}
	}
}

func TestRel(t *testing.T) {
	at := layout(t,
		`repo p; file p/d/a p2/a outside; ln -s p link; ln -s d/a p/alias; ln -s ../outside p/out; ln -s ../p2 p/away`)
	w := find(t, at("p"))
	for path, want := range map[string]string{
		"p": ".", "link": ".", "p/d/a": "d/a", "link/d/a": "d/a", "link/gone/file": "gone/file", "p/..x": "..x",
		"p/alias": "d/a", "p/out": "out", "p/away/a": "", "p2/a": "", ".": "",
	} {
		if got, inside := w.Rel(at(path)); got != want || inside != (want != "") {
			t.Errorf("%s: %q, %v; want %q", path, got, inside, want)
		}
	}
}

func TestTrustIsSharedByARepositorysOwnWorkTrees(t *testing.T) {
	at := layout(t,
		`repo main; repo main/inner; git -C main worktree add -q ../linked; cp -R linked copy; mkdir pointer; `+
			`echo 'gitdir: ../main/.git' >pointer/.git`)
	expect := func(want string) {
		t.Helper()
		var trusted []string
		for _, dir := range []string{"main", "linked", "main/inner", "copy", "pointer"} {
			if find(t, at(dir)).Trusted() {
				trusted = append(trusted, dir)
			}
		}
		if got := strings.Join(trusted, " "); got != want {
			t.Errorf("trusted: %q, want %q", got, want)
		}
	}
	expect("")
	if err := find(t, at("linked")).SetTrusted(true); err != nil {
		t.Fatal(err)
	}
	expect("main linked")
	if main := find(t, at("main")); errors.Join(main.SetTrusted(false), main.SetTrusted(false)) != nil {
		t.Fatal("revoking failed")
	}
	expect("")
}

func TestPrepareMakesAPrivateFolderThatNamesItsRoot(t *testing.T) {
	w := find(t, layout(t, "repo p")("p"))
	if _, err := os.Stat(w.State); err == nil {
		t.Error("Find created the state folder")
	}
	if err := errors.Join(w.Prepare(), w.Prepare()); err != nil {
		t.Fatal(err)
	}
	root, _ := os.ReadFile(filepath.Join(w.State, "root"))
	if info, _ := os.Stat(w.State); string(root) != w.Root || info.Mode().Perm() != 0o700 {
		t.Errorf("root %q, mode %v", root, info.Mode())
	}
}

func TestWriteFile(t *testing.T) {
	at := layout(t,
		`file real/kept real/secret; chmod 640 real/kept; chmod 644 real/secret; ln -s real/kept link; `+
			`ln -s real/later dangling`)
	for _, tc := range []struct {
		path, lands string
		perm, want  fs.FileMode
	}{
		{"new/deep/file", "new/deep/file", 0o644, 0o644},
		{"link", "real/kept", 0o644, 0o640},
		{"dangling", "real/later", 0o644, 0o644},
		{"real/secret", "real/secret", 0o600, 0o600},
	} {
		if err := WriteFile(at(tc.path), []byte(tc.path), tc.perm); err != nil {
			t.Fatal(err)
		}
		data, _ := os.ReadFile(at(tc.lands))
		if info, err := os.Lstat(at(tc.lands)); err != nil || string(data) != tc.path || info.Mode() != tc.want {
			t.Errorf("%s: %s holds %q: %v, %v", tc.path, tc.lands, data, info, err)
		}
	}
	if err := WriteFile(at("real"), nil, 0o644); err == nil || strings.Contains(err.Error(), ".tmp") {
		t.Errorf("writing over a folder: %v", err)
	}
	if left, _ := filepath.Glob(at(".tmp*")); len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
}

func TestARepositoryDoesNotSwallowAProjectThatIsNotItsOwn(t *testing.T) {
	at := layout(t, `repo home; repo mono; repo excluding
		file home/shop/.proofmark/config.json home/shop/web/package.json `+
		`home/Downloads/unpacked/Makefile home/app/a.csproj home/app/src/x
		file home/.config/fish/config.fish home/Makefile
		file mono/pkg/go.mod mono/pkg/dist/x mono/scratch/tool/go.mod mono/scratch/notes/x mono/kept/go.mod
		file mono/node_modules/m/package.json mono/build/Makefile mono/build/CMakeCache.txt mono/build/sub/Makefile
		printf 'dist\n/scratch/\nnode_modules\nbuild\nkept\n!kept\n' >mono/.gitignore
		file excluding/a/Cargo.toml excluding/.git/info/exclude; echo '*' >excluding/.git/info/exclude`)
	for dir, want := range map[string]string{
		"home/shop": "home/shop", "home/shop/web": "home/shop", "home/Downloads/unpacked": "home/Downloads/unpacked",
		"home/app/src": "home/app",
		"home":         "home", "home/.config/fish": "home",
		"mono/scratch/tool": "mono/scratch/tool", "excluding/a": "excluding/a",
		"mono/pkg": "mono", "mono/pkg/dist": "mono", "mono/scratch/notes": "mono", "mono/kept": "mono",
		"mono/node_modules/m": "mono", "mono/build": "mono", "mono/build/sub": "mono",
	} {
		w := find(t, at(dir))
		if isRepository := want == "home" || want == "mono"; w.Root != at(want) || isRepository != (w.GitDir != "") {
			t.Errorf("%s: got %+v, want %s", dir, w, want)
		}
	}
}
