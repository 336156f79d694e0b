// Package model lets a test drive a real coding agent with a scripted model.
//
// The model is a server on loopback that speaks the Anthropic Messages and the
// OpenAI Responses protocols. A script is a list of steps, one for each request;
// it does not react to what the tools return. A Machine runs the agent programs
// against it, with a home of their own and a made-up key.
package model

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// Step is one thing that the model does, in no client's words.
type Step struct {
	text          string
	file, content string
	command       string
	tool          string
	args          any
	subagent      string
	script        []Step
	background    bool
}

// Say answers with text, which ends the model's turn.
func Say(text string) Step { return Step{text: text} }

// Write replaces a file, given by its absolute path, with the client's edit tool.
func Write(file, content string) Step { return Step{file: file, content: content} }

// Shell runs a line with the client's shell tool.
func Shell(line string) Step { return Step{command: line} }

// Call calls one of Proofmark's MCP tools.
func Call(tool string, args map[string]any) Step {
	if args == nil {
		args = map[string]any{}
	}
	return Step{tool: tool, args: args}
}

// Delegate starts a sub-agent of a type, which follows its own script, and waits for it.
func Delegate(subagent string, script ...Step) Step { return Step{subagent: subagent, script: script} }

// InBackground makes a Delegate step go on without waiting for the sub-agent.
func (s Step) InBackground() Step {
	s.background = true
	return s
}

// answer is a step in a protocol's words: text, or a call of a tool.
type answer struct {
	text, namespace, tool string
	// input is an object, or a string for a tool that takes free text.
	input any
}

// Request is what the model was sent at one step.
type Request struct {
	// Subagent is the type of the sub-agent that sent it, if one did.
	Subagent string
	// Body is the request's JSON.
	Body string
}

// Text joins every string of the request, for a test to search.
func (r Request) Text() string {
	var text strings.Builder
	var walk func(gjson.Result)
	walk = func(value gjson.Result) {
		switch value.Type {
		case gjson.String:
			text.WriteString(value.Str + "\n")
		case gjson.JSON:
			value.ForEach(func(_, item gjson.Result) bool { walk(item); return true })
		}
	}
	walk(gjson.Parse(r.Body))
	return text.String()
}

// server plays the scripts. A marker in a sub-agent's prompt selects its own.
type server struct {
	translate func(step Step, marker string) []answer

	mu       sync.Mutex
	scripts  []script
	requests []Request
}

type script struct {
	subagent string
	answers  []answer
}

func marker(script int) string { return fmt.Sprintf("[script %d]", script) }

func (s *server) add(subagent string, steps []Step) (index int) {
	index = len(s.scripts)
	s.scripts = append(s.scripts, script{subagent: subagent})
	for _, step := range steps {
		mark := ""
		if step.subagent != "" {
			mark = marker(s.add(step.subagent, step.script))
		}
		s.scripts[index].answers = append(s.scripts[index].answers, s.translate(step, mark)...)
	}
	return index
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	stream := map[string]func(answer, int) []object{
		"messages": messagesStream, "responses": responsesStream,
	}[path.Base(r.URL.Path)]
	if err != nil || r.Method != http.MethodPost || stream == nil {
		http.Error(w, "{}", http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range stream(s.next(string(body))) {
		data, _ := json.Marshal(event)
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], data)
	}
}

// next takes the step for a request, and numbers it. A script that has run
// out keeps saying that it is done.
func (s *server) next(body string) (answer, int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A request for a title or a summary offers no tools, and takes no step.
	if gjson.Get(body, "tools.#").Int() == 0 && !strings.Contains(body, `"additional_tools"`) {
		return answer{text: "Done."}, 0
	}
	playing := &s.scripts[0]
	for _, message := range append(gjson.Get(body, "messages").Array(), gjson.Get(body, "input").Array()...) {
		if message.Get("role").Str != "user" && message.Get("type").Str != "agent_message" {
			continue
		}
		for i := range s.scripts {
			if i > 0 && strings.Contains(message.Raw, marker(i)) {
				playing = &s.scripts[i]
			}
		}
	}
	s.requests = append(s.requests, Request{Subagent: playing.subagent, Body: body})
	next := answer{text: "Done."}
	if len(playing.answers) > 0 {
		next, playing.answers = playing.answers[0], playing.answers[1:]
	}
	return next, len(s.requests)
}

type object = map[string]any

// Each answer is said to cost this many tokens.
const (
	InputTokens  = 10
	OutputTokens = 5
)

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // a test gave arguments that are not JSON
	}
	return string(data)
}
