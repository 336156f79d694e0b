package apps

import (
	"maps"
	"testing"

	"proofmark/protocol"
)

func TestAReplayGetsAnInstanceAndAnAddressOfItsOwn(t *testing.T) {
	settings := protocol.Settings{Apps: []protocol.App{
		{Name: "web", Command: "vite", Ready: "http://localhost:5173", Replay: &protocol.AppReplay{
			Command: "vite --port 5174", Ready: "http://localhost:5174", Env: map[string]string{"PORT": "5174"},
		}},
		{Name: "api", Ready: "http://localhost:3000/up", Env: map[string]string{"DB": "dev", "LOG": "1"},
			Replay: &protocol.AppReplay{
				Ready: "http://127.0.0.1:3001/up", Env: map[string]string{"DB": "replay", "PORT": "3001"},
			}},
	}}
	api, err := Named(ForReplay(settings), "api")
	if err != nil || api.Name == "api" || api.Env["DB"] != "replay" || api.Env["LOG"] != "1" ||
		settings.Apps[1].Env["DB"] != "dev" {
		t.Errorf("%+v, %v", api, err)
	}
	if web, _ := Named(ForReplay(settings), ""); web.Command != "vite --port 5174" ||
		web.Ready != "http://localhost:5174" {
		t.Errorf("%+v", web)
	}
	if env := ReplayEnv(settings.Apps); !maps.Equal(env, map[string]string{"DB": "replay"}) {
		t.Errorf("the shared variables are %v", env)
	}
	if !Isolated(settings.Apps) || Isolated(append(settings.Apps, protocol.App{})) || Isolated(nil) {
		t.Error("apps are isolated only if all are")
	}
	got := Redirect(settings.Apps, `curl "http://127.0.0.1:5173/a?next=http://localhost:3000/b" localhost:30001 a:b`)
	if want := `curl "http://localhost:5174/a?next=http://127.0.0.1:3001/b" localhost:30001 a:b`; got != want {
		t.Error(got)
	}
}
