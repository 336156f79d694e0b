package browser

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"proofmark/drivers/toolset"
	"proofmark/protocol"
)

const (
	// maxEntries bounds the console's errors, its other messages, and the network log.
	maxEntries = 1000
	// maxLine bounds one message, in bytes.
	maxLine = 2000
	// maxSightings bounds the different errors that one call reports.
	maxSightings = 20
	maxNotes     = 3
)

// pageLog holds what the pages did. It outlasts a browser, so that a crash is
// reported, and is safe for concurrent use.
type pageLog struct {
	mu sync.Mutex
	// Since the last bdt_navigate:
	errors, messages []entry
	dropped          int
	requests         []*request
	// maps holds the address of each script's source map.
	maps map[string]string
	// Since the last call:
	sightings []protocol.ObservedError
	unlisted  int
	notes     []string

	requestCount int
}

type entry struct {
	text  string
	times int
}

func (l *pageLog) add(list *[]entry, text string) {
	text = toolset.Clip(text, maxLine)
	if last := len(*list) - 1; last >= 0 && (*list)[last].text == text {
		(*list)[last].times++
		return
	}
	if len(*list) == maxEntries {
		*list, l.dropped = (*list)[1:], l.dropped+1
	}
	*list = append(*list, entry{text, 1})
}

func (l *pageLog) message(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.add(&l.messages, text)
}

// fault records an error that a pass verdict must mention. Its first line becomes the
// ObservedError.
func (l *pageLog) fault(text string, keys ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.add(&l.errors, text)
	text = headline(text)
	switch {
	case slices.ContainsFunc(l.sightings, func(s protocol.ObservedError) bool { return s.Text == text }):
	case len(l.sightings) < maxSightings:
		l.sightings = append(l.sightings, protocol.ObservedError{Text: text, Keys: keys})
	default:
		l.unlisted++
	}
}

func headline(text string) string {
	first, _, _ := strings.Cut(text, "\n")
	return toolset.Clip(first, 300)
}

func (l *pageLog) hang(url string) {
	l.fault("the page hung: "+url, "hung", "hangs", "froze", "freezes", "unresponsive")
}

// forget takes back a fault, if no call has reported it yet.
func (l *pageLog) forget(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sightings = slices.DeleteFunc(l.sightings, func(s protocol.ObservedError) bool {
		return s.Text == headline(text)
	})
	l.errors = slices.DeleteFunc(l.errors, func(e entry) bool { return e.text == text })
}

// note adds a line to the next reply.
func (l *pageLog) note(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if text := toolset.Clip(fmt.Sprintf(format, args...), 200); !slices.Contains(l.notes, text) {
		l.notes = append(l.notes, text)
		l.notes = l.notes[max(0, len(l.notes)-maxNotes):]
	}
}

// unreported returns what has happened since it was last called.
func (l *pageLog) unreported() ([]protocol.ObservedError, []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	sightings, notes := l.sightings, l.notes
	if l.unlisted > 0 {
		sightings = append(sightings, protocol.ObservedError{
			Text: toolset.Count(l.unlisted, "more error") + " in the console",
			Keys: []string{"more error", "other errors", "many errors"},
		})
	}
	l.sightings, l.unlisted, l.notes = nil, 0, nil
	return sightings, notes
}

func (l *pageLog) startNewPage() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.errors, l.messages, l.dropped, l.requests, l.maps = nil, nil, 0, nil, nil
}

func (l *pageLog) addRequest(r *request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requestCount++
	r.number = l.requestCount
	l.requests = append(l.requests[max(0, len(l.requests)+1-maxEntries):], r)
}

func (l *pageLog) lastRequest() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.requestCount
}

func (l *pageLog) allRequests() []*request {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.requests)
}

// console lists the errors first, so that cutting the reply cannot hide them.
func (l *pageLog) console() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	lines := []string{
		fmt.Sprintf("Console: %s, %s", toolset.Count(len(l.errors), "error"),
			toolset.Count(len(l.messages), "other message")),
	}
	if l.dropped > 0 {
		lines[0] += fmt.Sprintf(" (%d older ones dropped)", l.dropped)
	}
	for _, e := range slices.Concat(l.errors, l.messages) {
		if e.times > 1 {
			e.text = fmt.Sprintf("(%d times) %s", e.times, e.text)
		}
		lines = append(lines, e.text)
	}
	return strings.Join(lines, "\n")
}
