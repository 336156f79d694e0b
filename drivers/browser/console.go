package browser

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"proofmark/drivers/toolset"
)

func (s *step) console(ctx context.Context) error {
	if err := s.settle(ctx, 0); err != nil {
		return err
	}
	page := s.tab.state()
	s.collectLines(ctx, s.tab, true)
	s.result.Text = s.inSource(ctx, s.log.console())
	s.show(showsConsole, page)
	return nil
}

func (t *tab) handleConsole(event *cdp.Event) {
	log := t.chrome.log
	switch event.Method {
	case "Runtime.consoleAPICalled":
		call := decode[proto.RuntimeConsoleAPICalled](event)
		text := strings.TrimSpace(format(call.Args))
		if call.Type == proto.RuntimeConsoleAPICalledTypeError || call.Type == proto.RuntimeConsoleAPICalledTypeAssert {
			log.fault(fmt.Sprintf("console.%s: %s", call.Type, text)+caller(text, call.StackTrace), keysOf(text)...)
		} else if text != "" {
			log.message(fmt.Sprintf("%s: %s", call.Type, text))
		}
	case "Runtime.exceptionThrown":
		if details := decode[proto.RuntimeExceptionThrown](event).ExceptionDetails; details != nil {
			text := thrown(details)
			full := "Uncaught " + text
			if !strings.Contains(text, "\n") && details.URL != "" {
				full += fmt.Sprintf("\n    at %s:%d:%d", details.URL, details.LineNumber+1, details.ColumnNumber+1)
			}
			log.fault(full, keysOf(text)...)
		}
	case "Log.entryAdded":
		switch e := decode[proto.LogEntryAdded](event).Entry; {
		case e == nil, e.Source == proto.LogLogEntrySourceNetwork && e.NetworkRequestID != "":
			// handleNetwork words these better.
		case e.Level == proto.LogLogEntryLevelError:
			log.fault("error: "+e.Text, keysOf(e.Text)...)
		case e.Level != proto.LogLogEntryLevelVerbose:
			log.message(fmt.Sprintf("%s: %s", e.Level, e.Text))
		}
	}
}

// thrown returns an exception's message and the top of its stack.
func thrown(details *proto.RuntimeExceptionDetails) string {
	text := strings.TrimPrefix(details.Text, "Uncaught ")
	if details.Exception != nil {
		text = render(details.Exception)
	}
	lines := strings.SplitN(text, "\n", 6)
	return strings.Join(lines[:min(5, len(lines))], "\n")
}

func caller(text string, stack *proto.RuntimeStackTrace) string {
	if stack == nil || len(stack.CallFrames) == 0 || stack.CallFrames[0].URL == "" ||
		strings.Contains(text, "\n    at ") {
		return ""
	}
	top := stack.CallFrames[0]
	return fmt.Sprintf("\n    at %s:%d:%d", top.URL, top.LineNumber+1, top.ColumnNumber+1)
}

// format joins a console call's arguments, filling in a first one's %s, %d and the like.
func format(args []*proto.RuntimeRemoteObject) string {
	var parts []string
	for _, arg := range args {
		parts = append(parts, render(arg))
	}
	if len(parts) < 2 || args[0].Type != proto.RuntimeRemoteObjectTypeString {
		return strings.Join(parts, " ")
	}
	var filled strings.Builder
	pattern, rest := parts[0], parts[1:]
	for i := 0; i < len(pattern); i++ {
		if pattern[i] != '%' || i+1 == len(pattern) || len(rest) == 0 ||
			!strings.ContainsRune("sdifoOc", rune(pattern[i+1])) {
			filled.WriteByte(pattern[i])
			continue
		}
		if i++; pattern[i] != 'c' { // %c is a style.
			filled.WriteString(rest[0])
		}
		rest = rest[1:]
	}
	return strings.Join(append([]string{filled.String()}, rest...), " ")
}

func render(object *proto.RuntimeRemoteObject) string {
	switch {
	case object.Type == proto.RuntimeRemoteObjectTypeString:
		return toolset.Clip(object.Value.Str(), maxLine)
	case object.Type == proto.RuntimeRemoteObjectTypeUndefined:
		return "undefined"
	case object.Preview != nil && (object.Subtype == "" || object.Subtype == proto.RuntimeRemoteObjectSubtypeArray):
		var fields []string
		for _, p := range object.Preview.Properties {
			if object.Subtype == "" {
				p.Value = p.Name + ": " + p.Value
			}
			fields = append(fields, p.Value)
		}
		if object.Preview.Overflow {
			fields = append(fields, "…")
		}
		if object.Subtype == "" {
			return "{" + strings.Join(fields, ", ") + "}"
		}
		return "[" + strings.Join(fields, ", ") + "]"
	case object.Description != "":
		return toolset.Clip(object.Description, maxLine)
	}
	return object.Value.JSON("", "")
}

// keysOf returns the phrases by which a person would name an error: its
// message, the message's first words, and its class if that says anything.
func keysOf(text string) []string {
	var keys []string
	message := strings.TrimPrefix(headline(text), "Uncaught ")
	if class, rest, ok := strings.Cut(message, ": "); ok && !strings.Contains(class, " ") &&
		strings.HasSuffix(class, "Error") {
		if message = rest; class != "Error" {
			keys = append(keys, class)
		}
	}
	words := strings.Fields(message)
	clause, _, _ := strings.Cut(message, ": ")
	if !strings.Contains(clause, " ") { // A lone word before a colon is a label, such as "Warning".
		clause = message
	}
	for _, key := range []string{message, clause, strings.Join(words[:min(4, len(words))], " ")} {
		if key = strings.Trim(key, " .:,!…"); len(key) >= 3 && len(key) <= 80 && !strings.EqualFold(key, "error") &&
			!slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	if keys == nil {
		return []string{"console.error", "uncaught"}
	}
	return keys
}
