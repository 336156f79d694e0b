package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"proofmark/drivers/probe"
)

const (
	deepestStack = 12
	// watchLimitMs ends an expression that would hold the process.
	watchLimitMs = 2000
)

type armed struct {
	probe.Probe
	breakpoints []string
	// mapped says that they were set through a source map.
	mapped bool
	// misses counts the exceptions that paused the process in vain.
	misses int
}

// location counts from 0, as V8 does.
type location struct {
	ScriptID     string `json:"scriptId"`
	LineNumber   int    `json:"lineNumber"`
	ColumnNumber int    `json:"columnNumber"`
}

type pause struct {
	Reason         string
	Data           remote
	HitBreakpoints []string
	CallFrames     []callFrame
}

type callFrame struct {
	CallFrameID, FunctionName string
	Location                  location
	ScopeChain                []struct {
		Type   string
		Object remote
	}
}

func (t *target) Arm(ctx context.Context, p probe.Probe) (bound bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, expression := range append([]string{cmp.Or(p.Condition, "0")}, p.Watch...) {
		compile := object{"expression": thunk(expression), "sourceURL": "", "persistScript": false}
		if err := t.run(ctx, "Runtime.compileScript", compile, nil); err != nil {
			return false, fmt.Errorf("%q is not a JavaScript expression: %w", expression, err)
		}
	}
	a := armed{Probe: p}
	switch holders := t.scripts.holding(p.File); {
	case p.Exception:
		bound, err = true, t.call(ctx, "Debugger.setPauseOnExceptions", object{"state": "all"}, nil)
	case len(holders) > 0:
		bound, err = true, t.bind(ctx, &a, holders)
	default:
		err = t.bindLater(ctx, &a)
	}
	if t.probes[p.ID] = a; err != nil {
		return false, errors.Join(err, t.disarm(ctx, p.ID))
	}
	return bound, nil
}

// thunk wraps an expression, which may end in a comment, in a function.
func thunk(expression string) string { return "(() => (" + expression + "\n))" }

// condition is decided inside V8, so a miss costs no message.
func (a armed) condition() string {
	if a.Condition == "" {
		return ""
	}
	return fmt.Sprintf("%s?.test(%d, %s)", hooks, a.ID, thunk(a.Condition))
}

// bind sets a breakpoint in each script, at the first place that belongs to the
// line. V8 would move one from an empty line to code that was not asked about.
func (t *target) bind(ctx context.Context, a *armed, holders []*script) error {
	near := 0
	for _, s := range holders {
		for _, start := range s.starts(a.File, a.Line) {
			var set struct {
				BreakpointID   string
				ActualLocation location
			}
			start = t.pastReturn(ctx, start)
			if t.call(ctx, "Debugger.setBreakpoint", object{"location": start, "condition": a.condition()},
				&set) != nil {
				continue // nothing runs from there on
			}
			at := probe.Frame{File: a.File, Line: set.ActualLocation.LineNumber + 1}
			if s.maps(a.File) {
				// A return stops just after its statement, which may be where the next line's code begins.
				if t.returnsAt(ctx, set.ActualLocation) {
					set.ActualLocation.ColumnNumber--
				}
				at = t.scripts.frame(set.ActualLocation)
			}
			if at.File == a.File && at.Line == a.Line {
				a.breakpoints, a.mapped = append(a.breakpoints, set.BreakpointID), s.maps(a.File)
				break
			}
			if at.File == a.File {
				near = at.Line
			}
			if err := t.call(ctx, "Debugger.removeBreakpoint", object{"breakpointId": set.BreakpointID},
				nil); err != nil {
				return err
			}
		}
	}
	if len(a.breakpoints) == 0 {
		return cmp.Or(ctx.Err(), probe.NoCode(a.Line, near))
	}
	return nil
}

// returnsAt reports whether a function's return stops at a place.
func (t *target) returnsAt(ctx context.Context, at location) bool {
	var possible struct{ Locations []struct{ Type string } }
	end := location{at.ScriptID, at.LineNumber, at.ColumnNumber + 1}
	return at.ColumnNumber > 0 &&
		t.call(ctx, "Debugger.getPossibleBreakpoints", object{"start": at, "end": end}, &possible) == nil &&
		slices.ContainsFunc(possible.Locations, func(l struct{ Type string }) bool { return l.Type == "return" })
}

// pastReturn moves a line's start past the return of the statement before it. In
// code without spaces, as tsx writes it, both are at one place and V8 picks the return.
func (t *target) pastReturn(ctx context.Context, start location) location {
	if t.returnsAt(ctx, start) {
		start.ColumnNumber++
	}
	return start
}

// bindLater sets a breakpoint in a file that has not loaded yet.
func (t *target) bindLater(ctx context.Context, a *armed) error {
	if !slices.Contains([]string{".js", ".mjs", ".cjs"}, path.Ext(a.File)) {
		return fmt.Errorf("no loaded script has a source map that names it%s. Build with source maps (\"sourceMap\": "+
			"true) and restart; if it loads on demand, make it load first", t.scripts.mapTrouble())
	}
	file := filepath.ToSlash(t.scripts.paths.InTarget(a.File))
	either := regexp.QuoteMeta(file) + "|" + regexp.QuoteMeta((&url.URL{Path: file}).EscapedPath())
	var set struct{ BreakpointID string }
	params := object{
		"urlRegex": `^(file:/+)?(` + either + `)(\?.*)?$`, "lineNumber": a.Line - 1, "condition": a.condition(),
	}
	if err := t.call(ctx, "Debugger.setBreakpointByUrl", params, &set); err != nil {
		return err
	}
	a.breakpoints = []string{set.BreakpointID}
	return nil
}

func (t *target) Disarm(ctx context.Context, id int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.disarm(ctx, id)
}

func (t *target) disarm(ctx context.Context, id int) (err error) {
	a := t.probes[id]
	delete(t.probes, id)
	for _, breakpoint := range a.breakpoints {
		err = errors.Join(err, t.call(ctx, "Debugger.removeBreakpoint", object{"breakpointId": breakpoint}, nil))
	}
	if a.Exception && !slices.ContainsFunc(slices.Collect(maps.Values(t.probes)),
		func(a armed) bool { return a.Exception }) {
		err = t.call(ctx, "Debugger.setPauseOnExceptions", object{"state": "none"}, nil)
	}
	return err
}

// paused records the hits of a pause and resumes, whatever caused it: a debugger
// statement must not hold the process either. A call here fails only with the
// connection, whose end resumes it too.
func (t *target) paused(p pause) {
	ctx := context.Background()
	t.mu.Lock()
	defer t.mu.Unlock()
	// Every connection hears of a pause. One that was taken over must not resume it, since the new
	// one is still reading the frame.
	if t.lostLease(ctx) {
		return
	}
	thrown := p.Reason == "exception" || p.Reason == "promiseRejection"
	for _, id := range slices.Sorted(maps.Keys(t.probes)) {
		a := t.probes[id]
		var event probe.Event
		if a.Exception && thrown {
			event = t.exception(ctx, a, p)
		} else if slices.ContainsFunc(a.breakpoints, func(b string) bool {
			return slices.Contains(p.HitBreakpoints, b)
		}) {
			event.Hit = t.capture(ctx, a, p.CallFrames)
		}
		if spent := t.store.Add(event); spent != 0 {
			_ = t.disarm(ctx, spent)
		}
	}
	_ = t.call(ctx, "Debugger.resume", nil, nil)
}

// exception looks at the innermost workspace frame that the probe is about.
func (t *target) exception(ctx context.Context, a armed, p pause) (event probe.Event) {
	i := slices.IndexFunc(p.CallFrames, func(f callFrame) bool {
		at := t.scripts.frame(f.Location)
		return at.Own && (a.File == "" || at.File == a.File)
	})
	if i >= 0 {
		var text string
		matches, frames := true, p.CallFrames[i:]
		err := t.hold(ctx, p.Data, &text)
		if err == nil && a.Condition != "" {
			err = t.inFrame(ctx, frames[0], "!!"+a.value(a.Condition), &matches)
		}
		if err == nil && matches {
			event.Hit = t.capture(ctx, a, frames)
			event.Hit.Thrown = text
			return event
		}
		if event.Miss = (&probe.Miss{Probe: a.ID}); err != nil {
			event.Miss.Failure = err.Error()
		}
	}
	a.misses++
	if t.probes[a.ID] = a; a.misses >= probe.MostPauses {
		event.Miss = &probe.Miss{Probe: a.ID, Limit: a.misses}
	}
	return event
}

// hold hands the thrown value to the hooks, where expressions find it, and describes it.
func (t *target) hold(ctx context.Context, thrown remote, text *string) error {
	if thrown.ObjectID == "" {
		return t.evaluate(ctx, hooks+".hold("+cmp.Or(string(thrown.Value), thrown.UnserializableValue)+")", text)
	}
	return t.run(ctx, "Runtime.callFunctionOn", object{
		"objectId": thrown.ObjectID, "functionDeclaration": "function () { return " + hooks + ".hold(this) }",
		"returnByValue": true, "silent": true,
	}, text)
}

// value is the code of one of a probe's expressions.
func (a armed) value(expression string) string {
	if a.Exception {
		return "((error) => " + thunk(expression) + "())(" + hooks + ".thrown)"
	}
	return thunk(expression) + "()"
}

func (t *target) inFrame(ctx context.Context, f callFrame, expression string, result any) error {
	return t.run(ctx, "Debugger.evaluateOnCallFrame", object{
		"callFrameId": f.CallFrameID, "expression": expression, "returnByValue": true, "silent": true,
		"timeout": watchLimitMs,
	}, result)
}

func (t *target) capture(ctx context.Context, a armed, frames []callFrame) *probe.Hit {
	hit := &probe.Hit{Probe: a.ID}
	for _, f := range frames {
		at := t.scripts.frame(f.Location)
		if at.Function = cmp.Or(f.FunctionName, "<anonymous>"); len(hit.Stack) < deepestStack &&
			!strings.HasPrefix(at.File, "node:") {
			hit.Stack = append(hit.Stack, at)
		}
	}
	if a.mapped && len(hit.Stack) > 0 {
		hit.Stack[0].Line = a.Line // bind has made sure of it, where the map alone would name the next line.
	}
	for _, expression := range a.Watch {
		v := probe.Variable{Name: expression}
		if err := t.inFrame(ctx, frames[0], hooks+".show("+a.value(expression)+")", &v.Value); err != nil {
			v.Value = "<error: " + err.Error() + ">"
		}
		hit.Watches = append(hit.Watches, v)
	}
	if a.Log != "" {
		return hit
	}
	// The scopes up to the function's own; those beyond are for watches.
	var scopes []object
	for _, scope := range frames[0].ScopeChain {
		if scope.Type == "global" {
			break
		}
		if scopes = append(scopes, object{"objectId": scope.Object.ObjectID}); scope.Type == "local" {
			break
		}
	}
	if len(scopes) > 0 {
		err := t.run(ctx, "Runtime.callFunctionOn", object{
			"objectId": scopes[0]["objectId"], "arguments": scopes, "returnByValue": true, "silent": true,
			"functionDeclaration": "function (...scopes) { return " + hooks + ".locals(scopes) }",
		}, &hit.Locals)
		if err != nil {
			hit.Locals = []probe.Variable{{Name: "locals", Value: "<error: " + err.Error() + ">"}}
		}
	}
	return hit
}
