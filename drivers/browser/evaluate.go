package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-rod/rod/lib/proto"

	"proofmark/drivers/toolset"
)

// maxValue bounds the text of an evaluated value, in UTF-16 units.
const maxValue = 1 << 20

// describeValue is a function that awaits any value and returns it as text.
// Agents often send a function for an expression, so a function is called.
const describeValue = `async function (given) {
	const value = await (typeof given === 'function' ? given(this) : given), seen = new WeakSet();
	const text = typeof value === 'string' ? value : JSON.stringify(value, (_, v) =>
		v instanceof Node ? (v.outerHTML ?? v.textContent ?? v.nodeName).slice(0, 300)
		: v instanceof Error || typeof v === 'bigint' || typeof v === 'function' || ` +
	`typeof v === 'number' && !isFinite(v) ? String(v)
		: v === null || typeof v !== 'object' ? v
		: seen.has(v) ? '(repeated)'
		: (seen.add(v), !Array.isArray(v) && v[Symbol.iterator] ? [...v] : v));
	return String(text).slice(0, %d);
}`

func (s *step) evaluate(ctx context.Context) error {
	return s.act(ctx, func() error {
		text, err := s.valueText(ctx)
		if errors.As(err, new(scriptError)) {
			return fmt.Errorf("the expression threw %s", headline(err.Error()))
		}
		s.say("Evaluated %s\n%s", toolset.Clip(oneLine(s.args.Expression), 80), text)
		return err
	})
}

// valueText hands the expression to the browser itself, since a page's content
// security policy may forbid eval.
func (s *step) valueText(ctx context.Context) (string, error) {
	describe := fmt.Sprintf(describeValue, maxValue)
	call := proto.RuntimeCallFunctionOn{AwaitPromise: true, ReturnByValue: true, UserGesture: true}
	if s.args.Target != "" {
		if err := s.withTarget(ctx, func(object proto.RuntimeRemoteObjectID) error {
			call.ObjectID = object
			return nil
		}); err != nil {
			return "", err
		}
		call.FunctionDeclaration = fmt.Sprintf("async function () { const el = this; return (%s).call(el, (%s\n)) }",
			describe, s.args.Expression)
	} else {
		// As in the browser's console: statements, and await at the top level.
		answer, err := proto.RuntimeEvaluate{
			Expression: s.args.Expression, ReplMode: true, UserGesture: true, ObjectGroup: objectGroup,
		}.Call(s.tab.in(ctx))
		switch {
		case err != nil:
			return "", err
		case answer.ExceptionDetails != nil:
			return "", scriptError(thrown(answer.ExceptionDetails))
		case answer.Result.Type == proto.RuntimeRemoteObjectTypeString:
			return toolset.Clip(answer.Result.Value.Str(), maxValue), nil
		case answer.Result.ObjectID == "":
			return render(answer.Result), nil
		}
		call.ObjectID = answer.Result.ObjectID
		call.FunctionDeclaration = fmt.Sprintf("function () { return (%s)(this) }", describe)
	}
	answer, err := s.remote(ctx, call)
	if err != nil {
		return "", err
	}
	var text string
	err = json.Unmarshal(answer.Result.Value, &text)
	return text, err
}
