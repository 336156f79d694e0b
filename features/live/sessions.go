package live

import (
	"fmt"
	"slices"

	"proofmark/protocol"
)

// Author is the turn that wrote some lines. It is not judged again, which would be too slow for a
// file with hundreds of turns.
type Author struct {
	// Receipt is the one stored at the turn's stop. State.Judged gives the current one.
	protocol.Receipt
	// SessionName is set where the branch has turns of several sessions.
	SessionName string
	place       int
}

func (l *State) author(i int) Author {
	turn, by := l.turns[i], Author{place: i}
	if turn.End == nil {
		by.Receipt = l.receipt(i)
	} else {
		by.Receipt = turn.End.Receipt
		by.DurationMs = max(0, turn.EndedAt.Sub(turn.StartedAt).Milliseconds())
		by.Open = false
	}
	by.Session, by.Client, by.Turn, by.Prompt = turn.Session, turn.Client, turn.Number, turn.Prompt
	if l.several {
		by.SessionName = l.names[turn.Session].Name
	}
	return by
}

// Judged returns a turn's current receipt, counting all the runs since it ended.
func (l *State) Judged(by Author) protocol.Receipt { return l.receipt(by.place) }

// SessionName returns what a person calls a session.
func (l *State) SessionName(session string) string { return l.names[session].Name }

// Turns judges the latest turns. It also returns their sessions, and counts the older turns.
func (l *State) Turns(most int) (turns []protocol.Receipt, sessions []protocol.SessionName, older int) {
	turns, sessions = []protocol.Receipt{}, []protocol.SessionName{}
	for i, turn := range l.turns[:min(len(l.turns), most)] {
		turns = append(turns, l.receipt(i))
		if name := l.names[turn.Session]; !slices.Contains(sessions, name) {
			sessions = append(sessions, name)
		}
	}
	return turns, sessions, len(l.turns) - len(turns)
}

// Unmerged returns the turns that made the branch's changes, newest first. Beyond the
// latest few, which are judged anew, each has the receipt that was stored at its stop.
func (l *State) Unmerged(judged int) []protocol.Receipt {
	var turns []protocol.Receipt
	for i, turn := range l.turns {
		switch {
		case !l.unmerged[turn.key]:
		case i < judged:
			turns = append(turns, l.receipt(i))
		default:
			turns = append(turns, l.author(i).Receipt)
		}
	}
	return turns
}

func (l *State) nameSessions() {
	l.names = map[string]protocol.SessionName{}
	taken := map[string]int{}
	for _, turn := range slices.Backward(l.turns) {
		if _, named := l.names[turn.Session]; named {
			continue
		}
		began, layout := turn.StartedAt.Local(), "15:04"
		if began.YearDay() != l.At.YearDay() || began.Year() != l.At.Year() {
			layout = "Jan 2 15:04"
		}
		name := turn.Client + " " + began.Format(layout)
		if taken[name]++; taken[name] > 1 {
			name += fmt.Sprintf(" (%d)", taken[name])
		}
		l.names[turn.Session] = protocol.SessionName{
			Session: turn.Session, Client: turn.Client, Name: name, StartedAt: turn.StartedAt,
		}
	}
}
