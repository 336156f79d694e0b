package setup

import (
	"context"
	"encoding/json"

	"proofmark/protocol"
)

// fitLayout returns the keys that make each enabled platform due for the project's own folders, and
// a note that proposes its apps.
// A platform for which the settings have any patterns is left as it is.
func (p Project) fitLayout(
	ctx context.Context, settings protocol.Settings,
) (keys [][2]string, notes []string, err error) {
	l, err := p.Engine.Layout(ctx)
	for _, platform := range p.Platforms {
		own, missing := settings.Platforms[platform.Name], l.Missing(platform.Name, platform.Patterns)
		if own.Enable && own.VerifyPatterns == nil && own.AdditionalVerifyPatterns == nil && len(missing) > 0 {
			list, _ := json.Marshal(missing) // Strings always encode.
			keys = append(keys, [2]string{platform.Name + ".additionalVerifyPatterns", string(list)})
		}
	}
	if len(settings.Apps) == 0 && len(l.Apps) > 0 {
		notes = append(notes,
			"A cycle sees what runs in the servers that Proofmark starts. If these commands and ports are right, run: "+
				l.SetApps())
	}
	return keys, notes, err
}
