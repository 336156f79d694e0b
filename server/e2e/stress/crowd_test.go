package stress

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"proofmark/protocol"
)

func TestTwentySessionsKeepTheirOwnTurnsVerdictsAndCounters(t *testing.T) { crowd(t, 20) }

// crowd runs sessions at once in one gated workspace, each on a sub-project of
// its own. A session only reads, or does good work, or is sent back once, twice
// or to the cap.
func crowd(t *testing.T, sessions int) {
	const roles, maxRetries = 5, 3
	files := map[string]string{}
	var checks []map[string]any
	name := func(i int) string { return fmt.Sprint("s", i) }
	for i := range sessions {
		files[name(i)+"/lib.sh"] = "price=1\n"
		checks = append(checks, check(name(i), name(i)))
	}
	newStage(t, "auto", files, checks...).together(sessions, func(s stage, i int) {
		session, file := name(i), name(i)+"/lib.sh"
		reads, wrong := i%roles == roles-1, i%roles
		var own []string
		s.Prompt(session, "task of "+session)
		s.shell(session, "cat "+file)
		if reads {
			wrong = 0
		} else {
			own = []string{file}
		}
		for attempt := 1; attempt <= wrong; attempt++ {
			s.Edit(session, file, fmt.Sprintf("broken=%d\n", attempt))
			answer := s.Stop(session, "Done.")
			if !strings.Contains(answer.Reason, "custom:"+session+" ") ||
				!strings.Contains(answer.Reason, fmt.Sprintf("attempt %d of", attempt)) {
				s.T.Fatalf("%s, attempt %d: %+v", session, attempt, answer)
			}
		}
		if !reads && wrong < maxRetries {
			s.Edit(session, file, "price=2\n")
		}
		if !s.verdict(session, "pass", "seen by "+session) {
			s.T.Errorf("the verdict of %s was refused", session)
		}
		if answer := s.Stop(session, "Done."); answer.Decision != "" ||
			strings.Contains(answer.SystemMessage, "warning") {
			s.T.Fatalf("the last stop of %s: %+v", session, answer)
		}

		turns := s.turns(session)
		if len(turns) != 1 || turns[0].End == nil {
			s.T.Fatalf("%s has these turns: %+v", session, turns)
		}
		turn := turns[0]
		if turn.Prompt != "task of "+session || turn.Retries != wrong || !slices.Equal(turn.End.Own, own) ||
			turn.Damaged {
			s.T.Errorf("%s: prompt %q, %d retries, own %q, damaged %v", session, turn.Prompt, turn.Retries,
				turn.End.Own, turn.Damaged)
		}
		if len(turn.Verdicts) != 1 || turn.Verdicts[0].Issues[0] != "seen by "+session {
			s.T.Errorf("%s has these verdicts: %+v", session, turn.Verdicts)
		}
		for _, got := range turn.End.Receipt.Files {
			want := map[bool]protocol.Badge{true: protocol.Verified, false: protocol.Failed}[wrong < maxRetries]
			if got.Path == file && got.Badge != want {
				s.T.Errorf("%s is %s, want %s: %s", file, got.Badge, want, got.Reason)
			}
		}
	})
}
