package browser

import (
	"context"
	"fmt"
	"slices"

	"proofmark/drivers"
)

const ownDataCure = "put {{unique}} in what the scenario creates, or give the app a `replay` environment"

// noteNamesakes remembers the texts that a replay is about to type and that the page already shows.
// If the app then refuses the duplicate, the one record with that name is somebody else's.
func (s *step) noteNamesakes(ctx context.Context) {
	if !s.host.Replaying {
		return
	}
	root := s.quickOutline(ctx)
	if root == nil {
		return
	}
	for _, f := range s.filling {
		if text := oneLine(f.Text); !slices.Contains(s.typed, text) && root.holds(text, nil) {
			s.namesakes[text] = false
		}
	}
}

// checkNamesakes stops a replay from acting on a record that has the name of one that it tried to
// create. Following a link, or acting on the result of a search, does no such harm.
func (s *step) checkNamesakes(l locator) error {
	for _, scope := range l.scopes {
		if s.tool.acts && l.role != "link" && s.namesakes[scope.name] {
			return drivers.Obstructed(fmt.Errorf(
				"%s was not used, since the page showed %q before the scenario typed it; %s",
				s.target(), scope.name, ownDataCure))
		}
	}
	return nil
}
