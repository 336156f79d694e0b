package lsp

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	lsp "go.lsp.dev/protocol"

	"proofmark/features/live"
	"proofmark/protocol"
	"proofmark/server/render"
)

// maxReview bounds the review list.
const maxReview = 200

// review lists what a person should look at in a branch, worst first, and counts what does not fit.
func review(state *live.State, branch protocol.Receipt) (items []protocol.ReviewItem, more int) {
	items = slices.Concat([]protocol.ReviewItem{}, failureItems(branch), flagItems(state, branch), fileItems(branch),
		functionItems(branch))
	order := []protocol.ReviewKind{
		protocol.ReviewFailure, protocol.ReviewFlag, protocol.ReviewUnreached, protocol.ReviewUnverified,
		protocol.ReviewNeverRan, protocol.ReviewUnpinned, protocol.ReviewOldFailure,
	}
	slices.SortStableFunc(items, func(a, b protocol.ReviewItem) int {
		return slices.Index(order, a.Kind) - slices.Index(order, b.Kind)
	})
	shown := append([]protocol.ReviewItem{}, items[:min(len(items), maxReview)]...)
	for i := range shown {
		item := &shown[i]
		item.Title, item.Detail = render.Cut(render.Clean(item.Title), 200), render.Cut(render.Clean(item.Detail), 400)
		if item.Path != "" && item.Line == 0 {
			item.Line = state.FirstChange(item.Path)
		}
	}
	return shown, len(items) - len(shown)
}

func failureItems(branch protocol.Receipt) (items []protocol.ReviewItem) {
	for _, check := range branch.Checks {
		if render.CheckBadge(check) != protocol.Failed {
			continue
		}
		args := protocol.CommandArgs{Check: check.ID, Run: check.Run}
		if len(check.Failures) == 0 {
			items = append(items, protocol.ReviewItem{
				Kind: protocol.ReviewFailure, Title: check.ID + " fails", Detail: render.Outcome(check.Outcome),
				Args: args,
			})
		}
		for _, f := range check.Failures {
			item := protocol.ReviewItem{
				Kind: protocol.ReviewFailure, Title: cmp.Or(f.Test, check.ID) + " fails", Detail: f.Message,
				Path: f.Path, Line: f.Line, Args: args,
			}
			// With no unmerged work, every failure is as old as the branch, even the last turn's.
			old := f.Age == protocol.FailureOld && len(branch.Changed) > 0
			if item.Args.Test = f.Test; old || f.Age == protocol.FailureKnown {
				item.Kind, item.Title = protocol.ReviewOldFailure, cmp.Or(f.Test, check.ID)+" was already failing"
			}
			items = append(items, item)
		}
	}
	if branch.Badge == protocol.Failed && items == nil {
		return []protocol.ReviewItem{{Kind: protocol.ReviewFailure, Title: "A cycle fails", Detail: branch.Reason}}
	}
	return items
}

// flagItems adds the turns' flags to the branch's: a test that one turn added and the next one
// weakened is in no diff of the two together.
func flagItems(state *live.State, branch protocol.Receipt) (items []protocol.ReviewItem) {
	for _, r := range append(state.Unmerged(listedTurns), branch) {
		for _, flag := range r.Flags {
			listed := slices.ContainsFunc(items, func(item protocol.ReviewItem) bool {
				return item.Detail == flag.Detail
			})
			// Two turns that claim success in the same words have made two claims.
			if listed && flag.Kind != protocol.FlagClaimedNotChecked || answered(flag, branch.Badge) {
				continue
			}
			item := protocol.ReviewItem{
				Kind: protocol.ReviewFlag, Title: render.Flag(flag.Kind), Detail: flag.Detail,
				Args: protocol.CommandArgs{Session: r.Session, Turn: r.Turn},
			}
			if item.Title = strings.ToUpper(item.Title[:1]) + item.Title[1:]; r.Turn > 0 {
				item.Title += " in turn " + fmt.Sprint(r.Turn) + " of " + state.SessionName(r.Session)
			}
			item.Path = state.FlaggedFile(flag, r)
			items = append(items, item)
		}
	}
	return items
}

// fileItems lists each file that nothing reached, and the other unproven ones by what they wait for.
func fileItems(branch protocol.Receipt) (items []protocol.ReviewItem) {
	waiting := map[string]int{}
	for _, file := range branch.Files {
		if file.Badge != protocol.Unverified {
			continue
		}
		item := protocol.ReviewItem{
			Kind: protocol.ReviewUnverified, Title: path.Base(file.Path) + " is unverified", Detail: file.Reason,
		}
		if !file.Deleted {
			item.Path = file.Path
		}
		if slices.Contains([]protocol.ReasonCode{
			protocol.ReasonUnreached, protocol.ReasonUnopened, protocol.ReasonUntested, protocol.ReasonUncovered,
			protocol.ReasonOtherCopy, protocol.ReasonRaised,
		}, file.Why.Code) {
			item.Kind, item.Title = protocol.ReviewUnreached, "Nothing reached "+path.Base(file.Path)
		} else if waiting[file.Reason]++; waiting[file.Reason] > 1 {
			continue
		}
		items = append(items, item)
	}
	for i, item := range items {
		if n := waiting[item.Detail]; n > 1 {
			items[i].Title = fmt.Sprintf("%d files are unverified", n)
		}
	}
	return items
}

func functionItems(branch protocol.Receipt) (items []protocol.ReviewItem) {
	for _, f := range branch.Functions {
		item := protocol.ReviewItem{Detail: f.Reason, Path: f.Path, Line: f.Line}
		switch {
		case render.NeverRan(f):
			item.Kind, item.Title = protocol.ReviewNeverRan, f.Name+" never ran"
		case f.Tried && f.Depth != protocol.DepthPinned:
			item.Kind, item.Title = protocol.ReviewUnpinned, "No test pins "+f.Name
		default:
			continue
		}
		items = append(items, item)
	}
	return items
}

// reviewStop is the item that was last visited, with its index in the list at the time.
type reviewStop struct {
	item  protocol.ReviewItem
	index int
}

// nextReview moves the cursor to the next review item, or to the failure that the arguments name,
// and returns it.
func (in invocation) nextReview(ctx context.Context) (any, error) {
	state, err := in.current(ctx)
	if err != nil {
		return nil, err
	}
	items, _ := review(state, in.branch(state, in.documentViews(state)))
	if len(items) == 0 {
		in.s.tell(lsp.MessageTypeInfo, "Nothing in this branch needs review.")
		return nil, nil
	}
	next := 0
	if last := in.reviewed.Load(); in.args.Check != "" {
		next = max(0, slices.IndexFunc(items, func(item protocol.ReviewItem) bool {
			return item.Args.Check == in.args.Check && item.Args.Test == in.args.Test && item.Path != ""
		}))
	} else if last != nil {
		// If the last item has been dealt with, the next one now has its index.
		next = last.index
		if i := slices.IndexFunc(items, func(item protocol.ReviewItem) bool {
			return item.Title == last.item.Title && item.Detail == last.item.Detail && item.Path == last.item.Path &&
				item.Line == last.item.Line
		}); i >= 0 {
			next = i + 1
		}
	}
	if next >= len(items) {
		next = 0
	}
	item := items[next]
	in.reviewed.Store(&reviewStop{item, next})
	if item.Path == "" || !in.moveCursor(ctx, item.Path, item.Line) {
		in.s.tell(lsp.MessageTypeInfo, fmt.Sprintf("%d of %d: %s", next+1, len(items), reviewLine(item)))
	}
	return item, nil
}

func reviewLine(item protocol.ReviewItem) string {
	text := item.Title
	if item.Path != "" {
		text += fmt.Sprintf(" (%s:%d)", render.Clean(item.Path), item.Line)
	}
	if item.Detail != "" {
		text += ": " + item.Detail
	}
	return text
}
