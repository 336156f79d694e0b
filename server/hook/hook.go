// Package hook is the command that a client's hooks call: one event on standard input, one answer
// on standard output.
//
// Whatever goes wrong, the agent goes on. Run has no error to return, so the process exits 0 (2
// would mean "block"); standard output is one JSON object or empty; and a fault becomes a warning
// for the user, never a badge.
package hook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"proofmark/features/engine"
	"proofmark/protocol"
	"proofmark/server/agents"
	"proofmark/server/render"
)

// Run answers one event of the named client.
func Run(
	ctx context.Context, client string, all []agents.Agent, deps engine.Dependencies, stdin io.Reader,
	stdout, stderr io.Writer,
) {
	if os.Getenv("PROOFMARK_HOOKS") == "off" {
		_, _ = io.Copy(io.Discard, stdin) // a client may report a pipe that was closed on it
		return
	}
	deps.Detach = startBackground
	responder{all: all, stdout: stdout, stderr: stderr, unread: engine.NoteUnread,
		handle: func(ctx context.Context, event protocol.Event) (protocol.Reply, error) {
			reply, err := engine.Hook(ctx, event, deps)
			for _, root := range reply.Upkeep {
				StartUpkeep(root)
			}
			return reply, err
		}}.serve(ctx, client, stdin)
}

type responder struct {
	all    []agents.Agent
	handle func(context.Context, protocol.Event) (protocol.Reply, error)
	// unread is told of an event that could not be read.
	unread         func(client, cause string)
	stdout, stderr io.Writer
}

func (d responder) serve(ctx context.Context, client string, stdin io.Reader) {
	agent, err := agents.Named(d.all, client)
	if err != nil {
		d.unread("CLIENT", fmt.Sprintf("%.300s", err))
		fmt.Fprintln(d.stderr, word(protocol.Reply{}, err).ForUser)
		return
	}
	var event protocol.Event
	var reply protocol.Reply
	read := false
	err = safely(func() error {
		payload, err := readPayload(stdin)
		if err != nil {
			return err
		}
		agent = d.sender(agent, payload)
		if event, err = agent.Read(payload); err != nil {
			return err
		}
		read = true
		reply, err = d.callEngine(ctx, event)
		return err
	})
	if !read && !errors.Is(err, agents.ErrIgnored) && !errors.Is(err, agents.ErrVerifierEdit) {
		d.unread(client, fmt.Sprintf("%.300s", err))
	}
	var words agents.Messages
	if fault := safely(func() error { words = word(reply, err); return nil }); fault != nil {
		words, err = word(protocol.Reply{}, fault), fault
	}
	// Not every client has a place for words to the user, but each keeps a log.
	if words.ForUser != "" && (err != nil || agent.CannotShowMessages) {
		fmt.Fprintln(d.stderr, words.ForUser)
	}
	if answer := agent.Answer(event.Kind, words); answer != nil {
		encoder := json.NewEncoder(d.stdout)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(answer) // a client that has gone needs no answer
	}
}

// sender is the client whose payload this is, which need not be the one named.
func (d responder) sender(named agents.Agent, payload []byte) agents.Agent {
	for _, agent := range d.all {
		if agent.Sent != nil && agent.Sent(payload) {
			return agent
		}
	}
	return named
}

// callEngine gives the engine most of the time that the client allows, and half of
// the rest to wind up. A client that has to kill its hook tells the user nothing.
func (d responder) callEngine(ctx context.Context, event protocol.Event) (protocol.Reply, error) {
	limit := agents.Timeout(event.Kind)
	margin := min(limit/4, time.Minute)
	ctx, cancel := context.WithTimeout(ctx, limit-margin)
	defer cancel()

	var reply protocol.Reply
	done := make(chan error, 1)
	go func() {
		done <- safely(func() (err error) {
			reply, err = d.handle(ctx, event)
			return err
		})
	}()
	select {
	case err := <-done:
		return reply, err
	case <-time.After(limit - margin/2):
		return protocol.Reply{}, errors.New("the event took too long")
	}
}

func word(reply protocol.Reply, err error) agents.Messages {
	switch {
	case errors.Is(err, agents.ErrVerifierEdit):
		return agents.Messages{Refusal: "Proofmark: " + err.Error()}
	case err != nil && !errors.Is(err, agents.ErrIgnored):
		reply = replyAfterError(reply, err)
	}
	words := agents.Messages{ForUser: render.ForAgentUI(reply)}
	if reply.Brief {
		words.Brief = render.Brief()
	}
	if len(reply.BackgroundFailures) > 0 {
		words.Brief = render.BackgroundFailures(reply.BackgroundFailures)
	}
	if reply.SendBack != nil {
		words.SendBack = render.SendBack(*reply.SendBack)
	}
	return words
}

// safely turns a panic, which would exit with 2, into an error.
func safely(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal fault: %v", cause)
		}
	}()
	return do()
}

// replyAfterError strips a reply after an error, so that it neither blocks the agent nor shows a
// badge.
func replyAfterError(reply protocol.Reply, err error) protocol.Reply {
	reply.SendBack = nil
	reply.Receipts = slices.DeleteFunc(reply.Receipts, func(receipt protocol.Receipt) bool {
		return receipt.Badge == protocol.Verified
	})
	reply.Notices = append(reply.Notices,
		fmt.Sprintf("warning: %.600s. The agent goes on unchecked; `proofmark doctor` may say more.", err))
	return reply
}
