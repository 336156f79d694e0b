package layout

import (
	"fmt"
	"testing"
	"testing/fstest"

	"proofmark/features/judge"
	"proofmark/features/toolchains/builtin"
	"proofmark/protocol"
)

func TestTheLayoutGivesPatternsAndApps(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		// due maps a file to a platform that it must make due.
		due  map[string]string
		apps string
	}{
		"a front end and its API": {map[string]string{
			"api/package.json": `{"scripts": {"dev": "tsx watch src/index.ts"}, "dependencies": {"express": "5"}}`,
			"api/src/index.ts": "app.listen(process.env.PORT || 4000)",
			"web/package.json": `{"scripts": {"dev": "vite --port 4100"}, "devDependencies": {"vite": "8"}}`,
			"web/src/api.ts":   "",
		}, map[string]string{"web/src/api.ts": "browser", "api/src/index.ts": "backend"},
			"web: npm run dev in web at http://localhost:4100 [api];api: " +
				"npm run dev in api at http://localhost:4000 [];"},
		"Next.js": {map[string]string{
			"package.json": `{"scripts": {"dev": "next dev", "start": "next start"}, "dependencies": ` +
				`{"next": "16"}}`,
			"pnpm-lock.yaml":       "",
			"app/notes/actions.ts": "",
		}, map[string]string{"app/notes/actions.ts": "browser"}, "web: pnpm run dev in  at http://localhost:3000 [];"},
		"FastAPI": {map[string]string{
			"requirements.txt": "FastAPI", "shop/main.py": "app = FastAPI()", "shop/pricing.py": "",
		},
			map[string]string{"shop/pricing.py": "python"},
			"api: python3 -m uvicorn shop.main:app --port 8000 in  at http://localhost:8000 [];"},
		"a command": {
			map[string]string{"package.json": `{"bin": "cli.js"}`, "src/wizard.js": ""},
			map[string]string{"src/wizard.js": "terminal"}, "",
		},
		"a library":         {map[string]string{"package.json": `{}`, "src/index.js": ""}, nil, ""},
		"a broken manifest": {map[string]string{"package.json": `{"bin"`, "src/index.js": ""}, nil, ""},
	} {
		files := fstest.MapFS{}
		for path, text := range c.files {
			files[path] = &fstest.MapFile{Data: []byte(text)}
		}
		l, err := Read(t.Context(), builtin.All().Languages().Languages, files)
		apps := ""
		for _, app := range l.Apps {
			apps += fmt.Sprintf("%s: %s in %s at %s %v;", app.Name, app.Command, app.Cwd, app.Ready, app.DependsOn)
		}
		if err != nil || apps != c.apps || c.due == nil && len(l.Patterns) > 0 {
			t.Errorf("%s: apps %q, patterns %v, error %v", name, apps, l.Patterns, err)
		}
		for file, platform := range c.due {
			if !judge.Matches(l.Patterns[platform], file) {
				t.Errorf("%s: %s does not make %s due: %v", name, file, platform, l.Patterns)
			}
		}
	}
}

func TestEmptyPatternsTurnTheAdditionalOnesOffToo(t *testing.T) {
	own := protocol.PlatformSettings{VerifyPatterns: []string{}, AdditionalVerifyPatterns: []string{"src"}}
	if patterns := own.Patterns([]string{"web"}); len(patterns) > 0 {
		t.Error(patterns)
	}
}
