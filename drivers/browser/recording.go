package browser

import (
	"bytes"
	"context"
	"encoding/json"
	"image"
	"image/jpeg"
	"maps"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"proofmark/drivers/toolset"
)

// idle is the delay between an action and its picture. By then an agent is still reading the reply,
// and a replay has moved on to its next step, so recording slows neither.
const idle = 150 * time.Millisecond

// shot is a picture for the recording that is due, or being taken.
type shot struct {
	take func()
	// timer is nil for a picture that must not be missed, and is taken at once.
	timer *time.Timer
	done  chan struct{}
}

// pauseRecording is called before a tool runs. It returns the picture that is still due, and lets
// one that is being taken finish if the call would disturb it.
func (d *driver) pauseRecording(disturbs bool) (due *shot) {
	last := d.shot
	if last == nil {
		return nil
	}
	if last.timer != nil && last.timer.Stop() {
		d.shot = nil
		return last
	}
	if disturbs {
		<-last.done
		d.shot = nil
	}
	return nil
}

// record is called after a tool runs. An action, an expectation and a failure each get a picture.
func (s *step) record(failed bool, due *shot) {
	if s.tab == nil || s.chrome == nil || !s.tab.state().served {
		return
	}
	atOnce := failed || s.tool.name == "bdt_expect"
	if frame, wanted := toolset.NewFrame(s.host, &s.secrets); wanted &&
		(atOnce || s.tool.acts || s.tool.name == "bdt_navigate") {
		tab, limit, earlier := s.tab, s.limits.probe, s.shot
		s.result.Frame, due = frame.Path, &shot{done: make(chan struct{})}
		due.take = func() {
			defer close(due.done)
			if earlier != nil {
				<-earlier.done
			}
			ctx, cancel := context.WithTimeout(context.Background(), limit)
			defer cancel()
			tab.captureFrame(ctx, frame)
		}
	}
	if due != nil && atOnce {
		s.shot, due.timer = due, nil
		go due.take()
	} else if due != nil {
		s.shot, due.timer = due, time.AfterFunc(idle, due.take)
	}
}

// writing is a text in the viewport, with its box in fractions of the viewport.
type writing struct {
	Text            string
	Password, Frame bool
	Box             [4]float64
}

func (t *tab) captureFrame(ctx context.Context, frame toolset.Frame) {
	// The page may change while its picture is taken, so its secrets are looked for on both sides of that.
	before, readBefore := t.secretsShown(ctx, frame.Secret)
	taken, err := proto.PageCaptureScreenshot{
		Format: proto.PageCaptureScreenshotFormatJpeg, Quality: new(toolset.FrameQuality), OptimizeForSpeed: true,
	}.Call(t.in(ctx))
	after, readAfter := t.secretsShown(ctx, frame.Secret)
	if err != nil || !readBefore || !readAfter {
		return
	}
	if before == nil && after == nil {
		frame.Save(taken.Data)
		return
	}
	picture, err := jpeg.Decode(bytes.NewReader(taken.Data))
	if err != nil {
		return
	}
	var covers []image.Rectangle
	width, height := float64(picture.Bounds().Dx()), float64(picture.Bounds().Dy())
	for _, w := range append(before, after...) {
		covers = append(covers,
			image.Rect(int(w.Box[0]*width), int(w.Box[1]*height), int(w.Box[2]*width), int(w.Box[3]*height)))
	}
	frame.Paint(picture, covers)
}

// secretsShown returns what must be painted over. It reports false if that cannot be told.
func (t *tab) secretsShown(ctx context.Context, secret func(string) bool) (covered []writing, ok bool) {
	var contexts map[proto.PageFrameID]proto.RuntimeExecutionContextID
	t.chrome.locked(func() { contexts = maps.Clone(t.contexts) })
	var frames []writing
	inFrame := false
	for frame, id := range contexts {
		var answer remote
		var all []writing
		read := proto.RuntimeEvaluate{
			Expression: "(\n" + pageScript + ").writings()", ContextID: id, ReturnByValue: true,
		}
		if t.in(ctx).into(&answer, read) != nil || json.Unmarshal(answer.Result.Value, &all) != nil {
			return nil, false
		}
		var rest strings.Builder
		for _, w := range all {
			switch hidden := w.Password || secret(w.Text); {
			case frame != t.mainFrame() && hidden:
				inFrame = true
			case hidden:
				covered = append(covered, w)
			case frame == t.mainFrame() && w.Frame:
				frames = append(frames, w)
			default:
				rest.WriteString(w.Text)
			}
		}
		if secret(rest.String()) { // It is split over several elements.
			return nil, false
		}
	}
	if inFrame {
		covered = append(covered, frames...)
	}
	return covered, len(contexts) > 0
}
