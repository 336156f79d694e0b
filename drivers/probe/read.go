package probe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
	"proofmark/protocol"
)

const (
	// longestReading keeps a reply far below drivers.MaxText.
	longestReading = 2 << 20
	largestBody    = 1 << 20
)

type readArgs struct {
	Request *request `json:"request,omitempty" jsonschema:"Sent to the app first, to make the code run"`
	Expect  string   `json:"expect,omitempty" jsonschema:"Wait for this text in what is read; fail without it"`
	WaitMs  *int     `json:"waitMs,omitempty" jsonschema:"Default 5000"`
}

// reading is what the three tools that read have in common.
type reading[T any] struct {
	queue       *queue[T]
	noun, shows string
	// describe writes an item, and says whether it is evidence.
	describe func(T) (text string, counts bool)
	// notes follow the first line; none says that nothing was there.
	notes func(none bool) []string
}

func (d *driver) hits(ctx context.Context, args readArgs) (drivers.Result, error) {
	store, ran := d.session.store, map[string][]int{}
	result, err := read(ctx, d, args, reading[Hit]{
		queue: &store.hits, noun: "hit", shows: ShowsHit,
		describe: func(h Hit) (string, bool) {
			if len(h.Stack) > 0 {
				ran[h.Stack[0].File] = append(ran[h.Stack[0].File], h.Stack[0].Line)
			}
			return d.describeHit(h), true
		},
		notes: func(bool) []string { return d.probeNotes() },
	})
	if d.host.Lines {
		for _, file := range slices.Sorted(maps.Keys(ran)) {
			slices.Sort(ran[file])
			result.Ran = append(result.Ran, protocol.FileCoverage{
				Path: file, Hit: slices.Compact(ran[file]), Partial: true,
			})
		}
	}
	return result, err
}

func (d *driver) logs(ctx context.Context, args readArgs) (drivers.Result, error) {
	s := d.session
	return read(ctx, d, args, reading[Line]{
		queue: &s.store.lines, noun: "log line", shows: ShowsLogs,
		describe: func(l Line) (string, bool) {
			if l.Earlier {
				l.Level += ", before connecting"
			}
			return fmt.Sprintf("[%s] %s", l.Level, d.masker.mask(l.Text)), !l.Earlier && strings.TrimSpace(l.Text) != ""
		},
		notes: func(none bool) []string {
			if none && s.app.Log != "" {
				return []string{"The app's whole output is in " + s.app.Log}
			}
			return nil
		},
	})
}

func (d *driver) traffic(ctx context.Context, args readArgs) (drivers.Result, error) {
	return read(ctx, d, args, reading[Exchange]{
		queue: &d.session.store.exchanges, noun: "outbound request", shows: ShowsTraffic,
		describe: func(e Exchange) (string, bool) {
			headers := d.describeVariables(keep(e.Headers, isTelling), "%s: %s")
			text := fmt.Sprintf("%s (%s, %d ms)%s", d.masker.mask(e.summary()), e.Client, e.Millis, headers)
			// A request that nobody answered is a refused connection.
			return text, e.Status != 0
		},
		notes: func(bool) []string { return nil },
	})
}

func read[T any](ctx context.Context, d *driver, args readArgs, r reading[T]) (result drivers.Result, err error) {
	wait := defaultWait
	if args.WaitMs != nil {
		if int64(*args.WaitMs) > longestWait.Milliseconds() {
			return result, fmt.Errorf("waitMs is at most %d", longestWait.Milliseconds())
		}
		wait = time.Duration(*args.WaitMs) * time.Millisecond
	}
	var notes []string
	var failure error
	if args.Request != nil {
		if len(args.Request.Body) > largestBody {
			return result, fmt.Errorf("a request's body has at most %d MiB", largestBody>>20)
		}
		var answer string
		if answer, failure = d.send(ctx, args, &result); failure == nil {
			notes = append(notes, answer)
		} else {
			wait = 0
		}
	}

	var body strings.Builder
	found, left, met := 0, 0, false
	for deadline := time.Now().Add(wait); ; d.session.store.await(ctx, min(time.Until(deadline), time.Second)) {
		if err = d.sync(ctx); err != nil && !isEnded(err) {
			return result, errors.Join(failure, err)
		}
		taken := take(d.session.store, r.queue)
		left += taken.dropped
		for _, item := range taken.items {
			text, counts := r.describe(item)
			if counts {
				found++
				met = met || holds(text, args.Expect)
			}
			if body.Len() > longestReading {
				left++
				continue
			}
			body.WriteString("\n" + text)
		}
		if met || err != nil || !time.Now().Before(deadline) {
			break
		}
	}

	if left > 0 {
		notes = append(notes, toolset.Count(left, r.noun)+" did not fit and went unshown.")
	}
	if err != nil {
		notes = append(notes, "Note: "+err.Error()+".")
	}
	head := toolset.Count(found, r.noun)
	if found == 0 {
		head = fmt.Sprintf("No %s came, so this shows nothing", r.noun)
	} else if met && args.Expect != "" {
		head += fmt.Sprintf(", with %q as expected", args.Expect)
	}
	result.Text = strings.Join(append(append([]string{head + "."}, notes...), r.notes(found == 0)...), "\n") +
		body.String()
	switch {
	case failure != nil:
		return result, fmt.Errorf("%w\n%s", failure, result.Text)
	case err != nil && found == 0:
		return result, fmt.Errorf("%w%s", err, body.String())
	case args.Expect != "" && !met:
		return result, drivers.Missed(fmt.Errorf("expected %q, but no %s had it within %s\n%s", args.Expect, r.noun,
			wait, result.Text))
	case found > 0:
		result.Shows, result.Expectation = []string{r.shows}, args.Expect != ""
	}
	return result, nil
}

// holds reports whether text has the expected words with their numbers whole:
// "sum = 21" is not in "sum = 210" or "sum = 21.5".
func holds(text, expected string) bool {
	digit := func(s string, i int) bool { return i >= 0 && i < len(s) && s[i] >= '0' && s[i] <= '9' }
	for from := 0; from <= len(text); from++ {
		i := strings.Index(text[from:], expected)
		if i < 0 {
			break
		}
		from += i
		end := from + len(expected)
		longer := digit(text, end) || strings.HasPrefix(text[end:], ".") && digit(text, end+1)
		if partial := digit(expected, 0) && digit(text, from-1) ||
			digit(expected, len(expected)-1) && longer; !partial {
			return true
		}
	}
	return false
}

func (d *driver) threads(ctx context.Context, _ struct{}) (drivers.Result, error) {
	if err := d.sync(ctx); err != nil {
		return drivers.Result{}, err
	}
	threads, err := d.session.target.(ThreadDumper).Threads(ctx)
	text := toolset.Count(len(threads), "thread") + "."
	for _, t := range threads {
		text += "\n" + d.masker.mask(t.Name) + describeStack(t.Stack, len(t.Stack)) +
			d.describeVariables(t.Locals, "%s = %s")
	}
	return drivers.Result{Text: toolset.Clip(text, longestReading)}, err
}
