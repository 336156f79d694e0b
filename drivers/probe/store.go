package probe

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"proofmark/drivers/toolset"
	"proofmark/protocol"
)

// The most that a Store keeps unread. Beyond it, the oldest go.
const (
	keptHits      = 200
	keptLines     = 2000
	keptExchanges = 500
	keptErrors    = 20
	longestLine   = 2000
)

// Event is one report from the target; one field is set. The scripts that run
// in the target write it as JSON.
type Event struct {
	Hit  *Hit      `json:"hit"`
	Log  *Line     `json:"log"`
	HTTP *Exchange `json:"http"`
	// Error is an uncaught exception, or a 5xx answer that the target gave.
	Error string `json:"error"`
	Miss  *Miss  `json:"miss"`
}

// Hit is one firing of a probe.
type Hit struct {
	Probe int `json:"probe"`
	// Thrown is the exception, for an exception probe.
	Thrown string `json:"thrown"`
	// Stack starts at the workspace frame that Watches and Locals were read in.
	Stack   []Frame    `json:"stack"`
	Watches []Variable `json:"watches"`
	Locals  []Variable `json:"locals"`

	// number counts the probe's hits, and log is its message.
	number int
	log    string
}

// Frame is a call on a stack.
type Frame struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	// Own marks the workspace's code, whose File is workspace-relative.
	Own bool `json:"-"`
}

// Variable is a local or a watched expression, with its value as the language prints it.
type Variable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Thread is a thread's stack, with the locals of its innermost workspace frame.
type Thread struct {
	Name   string     `json:"name"`
	Stack  []Frame    `json:"stack"`
	Locals []Variable `json:"locals"`
}

// Line is a log message. At the level "error" it is also an ObservedError.
type Line struct {
	Level string `json:"level"`
	Text  string `json:"text"`
	// Earlier marks a message from before the connection, which is no evidence.
	Earlier bool `json:"-"`
}

// Exchange is an outbound request, with its Status or else a Failure.
type Exchange struct {
	Client  string     `json:"client"`
	Method  string     `json:"method"`
	URL     string     `json:"url"`
	Headers []Variable `json:"headers"`
	Status  int        `json:"status"`
	GRPC    *int       `json:"grpc"`
	Failure string     `json:"failure"`
	Millis  int        `json:"ms"`
}

// Miss says that a probe was reached without a hit.
type Miss struct {
	Probe int `json:"probe"`
	// Failure is the error of its condition, if it threw.
	Failure string `json:"failure"`
	// Limit is set when the probe has missed that often, and must be taken out.
	Limit int `json:"limit"`
}

// Store gathers what a target reports, in bounded memory. It is safe for concurrent use.
type Store struct {
	changed chan struct{}

	mu        sync.Mutex
	probes    []*armed
	lastID    int
	hits      queue[Hit]
	lines     queue[Line]
	exchanges queue[Exchange]
	errors    []string
	loaded    map[Loaded]bool
	ended     string
}

// armed is a probe with what has become of it.
type armed struct {
	Probe
	hits int
	// miss is the last that was reported, if any.
	miss *Miss
}

func (a *armed) spent() bool { return a.hits >= a.MaxHits || a.miss != nil && a.miss.Limit > 0 }

// NewStore returns an empty store.
func NewStore() *Store {
	return &Store{changed: make(chan struct{}, 1), loaded: map[Loaded]bool{}}
}

// Add records an event. If that makes a probe reach its limit, it returns the probe's id, and
// otherwise 0.
func (s *Store) Add(e Event) (spent int) {
	defer s.change()()
	switch {
	case e.Hit != nil:
		return s.update(e.Hit.Probe, func(p *armed) {
			p.hits++
			e.Hit.number, e.Hit.log = p.hits, p.Log
			s.hits.push(*e.Hit, keptHits)
		})
	case e.Miss != nil:
		return s.update(e.Miss.Probe, func(p *armed) { p.miss = e.Miss })
	case e.Log != nil:
		e.Log.Text = strings.Clone(toolset.Clip(e.Log.Text, longestLine))
		s.lines.push(*e.Log, keptLines)
		if e.Log.Level == "error" && !e.Log.Earlier {
			s.addError(e.Log.Text)
		}
	case e.HTTP != nil:
		e.HTTP.URL = toolset.Clip(e.HTTP.URL, longestLine)
		s.exchanges.push(*e.HTTP, keptExchanges)
		if e.HTTP.serverError() {
			s.addError(e.HTTP.summary())
		}
	case e.Error != "":
		s.addError(toolset.Clip(e.Error, longestLine))
	}
	return 0
}

func (s *Store) update(id int, apply func(*armed)) (spent int) {
	i := slices.IndexFunc(s.probes, func(p *armed) bool { return p.ID == id })
	if i < 0 || s.probes[i].spent() {
		return 0
	}
	if apply(s.probes[i]); s.probes[i].spent() {
		return id
	}
	return 0
}

func (s *Store) addError(text string) {
	if text = firstLine(text); text != "" && len(s.errors) < keptErrors && !slices.Contains(s.errors, text) {
		s.errors = append(s.errors, text)
	}
}

// Load records that the process runs a workspace file.
func (s *Store) Load(file Loaded) {
	defer s.change()()
	s.loaded[file] = true
}

// End records how the connection ended, as in "has exited". Only the first call counts.
func (s *Store) End(how string) {
	defer s.change()()
	if s.ended == "" {
		s.ended = how
	}
}

// change locks the store, and returns the function that unlocks it and wakes a waiter.
func (s *Store) change() func() {
	s.mu.Lock()
	return func() {
		s.mu.Unlock()
		select {
		case s.changed <- struct{}{}:
		default:
		}
	}
}

// await returns after a change, or at the limit.
func (s *Store) await(ctx context.Context, limit time.Duration) {
	select {
	case <-s.changed:
	case <-time.After(limit):
	case <-ctx.Done():
	}
}

func (s *Store) ending() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ended
}

func (s *Store) loadedFiles() []Loaded {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.loaded))
}

func (s *Store) takeErrors() (sightings []protocol.ObservedError) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, text := range s.errors {
		sightings = append(sightings, protocol.ObservedError{Text: text})
	}
	s.errors = nil
	return sightings
}

// register gives a probe its id.
func (s *Store) register(p Probe) (Probe, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.probes) >= mostProbes {
		return p, fmt.Errorf("%d probes are set, which is the limit: remove some with remove: true", mostProbes)
	}
	s.lastID++
	p.ID = s.lastID
	s.probes = append(s.probes, &armed{Probe: p})
	return p, nil
}

func (s *Store) forget(id int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.probes = slices.DeleteFunc(s.probes, func(p *armed) bool { return p.ID == id })
}

func (s *Store) armedProbes() (all []armed) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.probes {
		all = append(all, *p)
	}
	return all
}

// queue keeps the newest items, and counts those that it dropped.
type queue[T any] struct {
	items   []T
	dropped int
}

func (q *queue[T]) push(item T, limit int) {
	if q.items = append(q.items, item); len(q.items) > limit {
		q.items = q.items[1:]
		q.dropped++
	}
}

// take empties one of the store's queues.
func take[T any](s *Store, q *queue[T]) queue[T] {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := *q
	*q = queue[T]{}
	return taken
}
