package browser

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
)

//go:embed page.js
var pageScript string

// objectGroup holds the page's objects that a call refers to, until the next search.
const objectGroup = "proofmark"

func isRef(target string) bool {
	return len(target) > 1 && target[0] == 'e' && strings.Trim(target[1:], "0123456789") == ""
}

// notYet is a failure that may go away with waiting.
type notYet string

func (n notYet) Error() string { return string(n) }

// poll tries until attempt succeeds, fails for good, or wait has passed.
func (s *step) poll(ctx context.Context, wait time.Duration, attempt func() error) error {
	deadline := time.Now().Add(wait)
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		late := time.Now().After(deadline)
		s.tab.post(proto.RuntimeReleaseObjectGroup{ObjectGroup: objectGroup})
		err := attempt()
		if !errors.As(err, new(notYet)) && !errors.As(err, new(refused)) {
			return err
		}
		if late {
			return fmt.Errorf("%w (waited %v)", err, wait)
		}
		if !toolset.Pause(ctx, pause) {
			return ctx.Err()
		}
	}
}

// withTarget calls use on the one element that the target names, until it is ready.
func (s *step) withTarget(ctx context.Context, use func(proto.RuntimeRemoteObjectID) error) error {
	target := s.args.Target
	return s.poll(ctx, s.limits.target, func() error {
		found, err := s.find(ctx, target)
		if err == nil {
			err = s.single(found)
		}
		if err != nil {
			return err
		}
		return use(found[0])
	})
}

func (s *step) single(found []proto.RuntimeRemoteObjectID) error {
	switch len(found) {
	case 0:
		return notYet(fmt.Sprintf("nothing matches %s; bdt_snapshot shows what is there", s.target()))
	case 1:
		return nil
	}
	cure := `give a ref from bdt_snapshot, or say where it is, as in button "Edit" in row "Rent"`
	if s.host.Replaying {
		cure = ownDataCure
	}
	// Other data may now look like the replay's own. That is not the code's fault.
	return drivers.Obstructed(notYet(fmt.Sprintf("%d elements match %s, so none was used; %s",
		len(found), s.target(), cure)))
}

// target is the target as a reply names it.
func (s *step) target() string { return toolset.Clip(oneLine(s.args.Target), 120) }

// find returns the elements that a target names, in all frames. If the target would not work in a
// replay, it rewrites the argument as one that will.
func (s *step) find(ctx context.Context, target string) ([]proto.RuntimeRemoteObjectID, error) {
	target = strings.TrimSpace(target)
	if target == "" {
		return nil, errors.New(`give a target: a ref (e5), a role and name (button "Save") or a CSS selector`)
	}
	if isRef(target) {
		return s.findRef(ctx, target)
	}
	l, isLocator := parseLocator(target)
	if !isLocator || target == l.role {
		if found, err := s.findSelector(ctx, target); found != nil || err != nil || !isLocator {
			return found, err
		}
	}
	root, err := s.readTree(ctx)
	if err != nil {
		return nil, err
	}
	nodes := l.find(root)
	if err := s.checkNamesakes(l); err != nil && len(nodes) == 1 {
		return nil, err
	}
	if s.tool.acts && len(nodes) == 1 && (l.scopes == nil || l.nth > 0) && nodes[0].part() == l.part {
		s.rename(nodes[0], root)
	}
	var found []proto.RuntimeRemoteObjectID
	for _, n := range nodes {
		object, err := s.object(ctx, n.id)
		if err != nil {
			return nil, err
		}
		found = append(found, object)
	}
	return found, nil
}

func (s *step) rename(n, root *node) {
	s.args.Target, s.rewritten = n.lasting(root, s.typed).String(), true
}

func (s *step) findSelector(ctx context.Context, selector string) (found []proto.RuntimeRemoteObjectID, err error) {
	documents, err := s.documents(ctx)
	if err != nil {
		return nil, err
	}
	for _, d := range documents {
		more, err := s.elements(ctx, d.object, "query", selector)
		if errors.As(err, new(scriptError)) {
			return nil, fmt.Errorf(`%s is not a ref (e5), a role and name (button "Save") or a CSS selector`,
				s.target())
		} else if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	if !s.tool.acts || len(found) != 1 || !positional(selector) {
		return found, nil
	}
	id, err := s.nodeID(ctx, found[0])
	if err != nil {
		return nil, err
	}
	return found, s.renameNode(ctx, id)
}

// renameNode rewrites the target as the locator that names an element now, if it is shown.
func (s *step) renameNode(ctx context.Context, id proto.DOMBackendNodeID) error {
	root, err := s.readTree(ctx)
	if err != nil {
		return err
	}
	if n := root.byID(id); n != nil && !n.ignored {
		s.rename(n, root)
	}
	return nil
}

func (s *step) findRef(ctx context.Context, ref string) ([]proto.RuntimeRemoteObjectID, error) {
	known, ok := s.tab.refs.byRef[ref]
	if !ok || s.tab.refs.document != s.tab.state().document {
		return nil, fmt.Errorf("%s is not a ref of this page; take a new bdt_snapshot", ref)
	}
	// An element that has gone, or is hidden, keeps the name that it had.
	s.args.Target, s.rewritten = known.part.String(), true
	object, err := s.object(ctx, known.node)
	if errors.As(err, new(refused)) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return []proto.RuntimeRemoteObjectID{object}, s.renameNode(ctx, known.node)
}

func (s *step) nodeID(ctx context.Context, object proto.RuntimeRemoteObjectID) (proto.DOMBackendNodeID, error) {
	described, err := proto.DOMDescribeNode{ObjectID: object}.Call(s.tab.in(ctx))
	if err != nil {
		return 0, err
	}
	return described.Node.BackendNodeID, nil
}

func (s *step) object(ctx context.Context, node proto.DOMBackendNodeID) (proto.RuntimeRemoteObjectID, error) {
	resolved, err := proto.DOMResolveNode{BackendNodeID: node, ObjectGroup: objectGroup}.Call(s.tab.in(ctx))
	if err != nil {
		return "", err
	}
	return resolved.Object.ObjectID, nil
}

// document is the document of a frame. The main frame needs no frame or context.
type document struct {
	frame   proto.PageFrameID
	context proto.RuntimeExecutionContextID
	object  proto.RuntimeRemoteObjectID
}

// documents returns the document of the page, then those of its visible frames.
func (s *step) documents(ctx context.Context) ([]document, error) {
	frames := []document{{}}
	framed := false
	s.chrome.locked(func() { framed = len(s.tab.contexts) > 1 })
	if framed {
		tree, err := proto.PageGetFrameTree{}.Call(s.tab.in(ctx))
		if err != nil {
			return nil, err
		}
		for queue := tree.FrameTree.ChildFrames; len(queue) > 0; queue = slices.Concat(queue[0].ChildFrames,
			queue[1:]) {
			s.chrome.locked(func() {
				if id, ok := s.tab.contexts[queue[0].Frame.ID]; ok {
					frames = append(frames, document{frame: queue[0].Frame.ID, context: id})
				}
			})
		}
	}
	var documents []document
	for _, d := range frames {
		answer, err := proto.RuntimeEvaluate{
			Expression: "(top === self || innerWidth * innerHeight > 0) && document", ContextID: d.context,
			ObjectGroup: objectGroup,
		}.Call(s.tab.in(ctx))
		if err != nil {
			return nil, err
		}
		if answer.Result.Subtype == proto.RuntimeRemoteObjectSubtypeNode {
			d.object = answer.Result.ObjectID
			documents = append(documents, d)
		}
	}
	if documents == nil {
		return nil, notYet("the page has no document")
	}
	return documents, nil
}

// scriptError is an exception in code that the driver ran in the page.
type scriptError string

func (e scriptError) Error() string { return string(e) }

// remote is a value or object in the page, as the result of a command.
type remote struct {
	Result struct {
		Value    json.RawMessage
		ObjectID proto.RuntimeRemoteObjectID
	}
	ExceptionDetails *proto.RuntimeExceptionDetails
}

func (s *step) remote(ctx context.Context, command proto.Request) (remote, error) {
	var r remote
	err := s.tab.in(ctx).into(&r, command)
	if err == nil && r.ExceptionDetails != nil {
		err = scriptError(toolset.Clip(thrown(r.ExceptionDetails), 600))
	}
	return r, err
}

func pageCall(object proto.RuntimeRemoteObjectID, method string, args []any) proto.RuntimeCallFunctionOn {
	list, _ := json.Marshal(args)
	return proto.RuntimeCallFunctionOn{
		ObjectID: object, ObjectGroup: objectGroup,
		FunctionDeclaration: fmt.Sprintf("function () { return (\n%s).%s.apply(this, %s) }", pageScript, method, list),
	}
}

// report is what the methods of page.js return.
type report struct {
	Wait, Fail     string
	X, Y           float64
	Done           bool
	Visible, Holds bool
	// Near says that Text is the part most like the wanted one, and not the start.
	Near        bool
	Text, Value string
	States      []string
}

// ask calls a method of page.js.
func (s *step) ask(
	ctx context.Context, object proto.RuntimeRemoteObjectID, method string, args ...any,
) (report, error) {
	call := pageCall(object, method, args)
	call.ReturnByValue = true
	var r report
	answer, err := s.remote(ctx, call)
	if err == nil {
		err = json.Unmarshal(answer.Result.Value, &r)
	}
	switch {
	case r.Fail != "":
		err = fmt.Errorf("%s %s", s.target(), toolset.Clip(r.Fail, 300))
	case r.Wait != "":
		err = notYet(s.target() + " " + toolset.Clip(r.Wait, 300))
	}
	return r, err
}

// elements calls a method of page.js that returns a list of elements.
func (s *step) elements(
	ctx context.Context, object proto.RuntimeRemoteObjectID, method string, args ...any,
) ([]proto.RuntimeRemoteObjectID, error) {
	list, err := s.remote(ctx, pageCall(object, method, args))
	if err != nil {
		return nil, err
	}
	var properties struct {
		Result []struct {
			Enumerable bool
			Value      struct{ ObjectID proto.RuntimeRemoteObjectID }
		}
	}
	err = s.tab.in(ctx).into(&properties,
		proto.RuntimeGetProperties{ObjectID: list.Result.ObjectID, OwnProperties: true})
	var found []proto.RuntimeRemoteObjectID
	for _, p := range properties.Result {
		if p.Enumerable {
			found = append(found, p.Value.ObjectID)
		}
	}
	return found, err
}
