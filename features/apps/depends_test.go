package apps

import (
	"fmt"
	"strings"
	"testing"

	"proofmark/protocol"
)

func TestDependenciesComeFirstAndOnce(t *testing.T) {
	settings := ForReplay(protocol.Settings{Apps: []protocol.App{
		{Name: "web", DependsOn: []string{"api", "db"}},
		{Name: "api", DependsOn: []string{"db"}, Replay: &protocol.AppReplay{}},
		{Name: "db"},
		{Name: "lost", DependsOn: []string{"nobody"}},
		{Name: "loop", DependsOn: []string{"loop"}},
	}})
	for i, want := range []string{
		"[db api (replay) web] <nil>", "[db api (replay)] <nil>", "[db] <nil>", `no app is named "nobody"`,
		"loop needs loop",
	} {
		order, err := WithDependencies(settings, settings.Apps[i])
		var names []string
		for _, app := range order {
			names = append(names, app.Name)
		}
		if got := fmt.Sprint(names, err); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
