package probe

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"proofmark/drivers/toolset"
	"proofmark/protocol"
)

const (
	longestValue = 500
	// shownFrames is how much of a hit's stack is shown beyond its last workspace frame.
	shownFrames = 1
)

func (d *driver) describeHit(h Hit) string {
	d.masker.learnFrom(slices.Concat(h.Watches, h.Locals))
	text := fmt.Sprintf("hit %d", h.number)
	if len(h.Stack) > 0 {
		text = fmt.Sprintf("%s:%d %s", h.Stack[0].File, h.Stack[0].Line, text)
	}
	if h.Thrown != "" {
		text += ", threw " + d.masker.mask(firstLine(h.Thrown))
	}
	if h.log == "" {
		return text + d.describeVariables(h.Watches, "watch %s = %s") + d.describeVariables(h.Locals, "%s = %s") +
			describeStack(h.Stack, shownFrames)
	}
	texts, _ := splitMessage(h.log)
	text += ": " + texts[0]
	for _, after := range texts[1:] {
		if len(h.Watches) > 0 {
			text += d.masker.value(h.Watches[0]) + after
			h.Watches = h.Watches[1:]
		}
	}
	return text + d.describeVariables(h.Watches, "watch %s = %s")
}

func (d *driver) describeVariables(variables []Variable, format string) (text string) {
	d.masker.learnFrom(variables)
	for _, v := range variables {
		text += "\n  " + fmt.Sprintf(format, plain(v.Name), d.masker.value(v))
	}
	return text
}

// describeStack leaves out the framework that called the workspace's code, but for its first frames.
func describeStack(stack []Frame, beyond int) (text string) {
	end := len(stack)
	for end > 0 && !stack[end-1].Own {
		end--
	}
	for _, f := range stack[:min(end+beyond, len(stack))] {
		text += "\n  " + plain(fmt.Sprintf("at %s (%s:%d)", f.Function, f.File, f.Line))
	}
	return text
}

// probeNotes explains the probes that have never hit or will not again.
func (d *driver) probeNotes() (notes []string) {
	probes, loaded := d.session.store.armedProbes(), names(d.session.store.loadedFiles())
	if len(probes) == 0 {
		return []string{"No probe is set: call " + d.runtime.Prefix + "probe."}
	}
	for _, p := range probes {
		var note string
		switch {
		case p.hits >= p.MaxHits:
			note = "disarmed itself after " + toolset.Count(p.hits, "hit") + "; set it again for more"
		case p.spent():
			note = fmt.Sprintf("disarmed itself after it was reached %d times without a match", p.miss.Limit)
		case p.miss != nil && p.miss.Failure != "":
			note = "was reached, but its condition failed: " + d.masker.mask(firstLine(p.miss.Failure))
		case p.hits > 0:
			continue
		case p.miss != nil:
			note = "was reached, but its condition was false"
		case p.File != "" && !slices.Contains(loaded, p.File):
			note = "is not bound: the process has not loaded that file"
		default:
			note = "has not been reached since it was set"
		}
		notes = append(notes, "The probe on "+p.place()+" "+note+".")
	}
	return notes
}

// isTelling is false for the headers that every client adds by itself.
func isTelling(header Variable) bool {
	routine := []string{
		"host", "user-agent", "accept", "accept-encoding", "accept-language", "connection", "content-length", "te",
		"sec-fetch-mode", "grpc-accept-encoding",
	}
	return !slices.Contains(routine, strings.ToLower(header.Name))
}

func (e Exchange) summary() string {
	switch {
	case e.Status == 0:
		return fmt.Sprintf("%s %s failed: %s", e.Method, e.URL, firstLine(e.Failure))
	case e.GRPC != nil:
		return fmt.Sprintf("%s %s -> %d, gRPC status %d", e.Method, e.URL, e.Status, *e.GRPC)
	}
	return fmt.Sprintf("%s %s -> %d", e.Method, e.URL, e.Status)
}

// serverError reports a 5xx answer, or one of the gRPC statuses that stand for one.
func (e Exchange) serverError() bool {
	const unknown, deadlineExceeded, unimplemented, internal, unavailable, dataLoss = 2, 4, 12, 13, 14, 15
	return e.Status >= 500 ||
		e.GRPC != nil &&
			slices.Contains([]int{unknown, deadlineExceeded, unimplemented, internal, unavailable, dataLoss}, *e.GRPC)
}

// observedError gives an error the phrases by which a verdict may name it: a 5xx
// status or its path, or an exception's type or message.
func observedError(text string) protocol.ObservedError {
	s := protocol.ObservedError{Text: toolset.Clip(text, 300)}
	if m := regexp.MustCompile(`^[A-Z]+ (?:\w+://[^/\s]+)?(/[^\s?]*)\S* -> (\d+)`).FindStringSubmatch(text); m != nil {
		s.Keys = keep(m[1:], func(key string) bool { return key != "/" && key != "200" })
	} else if m := regexp.MustCompile(`(\w*(?:Error|Exception))\b[^:]*: (.+?)\)?$`).
		FindStringSubmatch(s.Text); m != nil {
		s.Keys = keep(m[1:], func(key string) bool { return len(key) > 3 && key != "Error" && key != "Exception" })
	}
	return s
}

func few(items []string) string {
	const shown = 5
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

// LastLine returns the last line of a program's complaint, where the cause usually is.
func LastLine(text string) string {
	text = strings.TrimSpace(text)
	return toolset.Clip(plain(text[strings.LastIndexByte(text, '\n')+1:]), longestValue)
}
