package android

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
)

// maxSide is the longest side, in pixels, of the picture that the model gets.
const maxSide = 1280

var refName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^e\d+$`) })

// await reads the screen until ready accepts it, or the call's time is up.
func (d *driver) await(ctx context.Context, limit toolset.Timeout, ready func(*screen) error) (*screen, error) {
	if err := d.launched(ctx); err != nil {
		return nil, err
	}
	waiting, cancel, err := limit.Bound(ctx)
	if err != nil {
		return nil, err
	}
	defer cancel()
	const file = "/data/local/tmp/proofmark-screen.xml"
	for {
		// Always finish one read of the screen, so that an error can say what was there.
		output, err := d.shell(ctx,
			"rm -f "+file+"; uiautomator dump "+file+" 2>&1; cat "+file+" 2>/dev/null; rm -f "+file)
		if err != nil {
			return nil, err
		}
		s, err := parseScreen(output)
		if d.seen = s; err == nil {
			if err = ready(s); err == nil || errors.Is(err, errAmbiguous) {
				return s, err
			}
			err = fmt.Errorf("%w; %s", err, s.texts())
		}
		if gone := d.checkRunning(ctx); gone != nil {
			return nil, gone
		}
		if !toolset.Pause(waiting, 100*time.Millisecond) {
			return nil, fmt.Errorf("%w: %w", context.Cause(waiting), err)
		}
	}
}

func anyScreen(*screen) error { return nil }

// lasting returns the locator for a ref, and any other target as it is.
func (d *driver) lasting(target string) (string, error) {
	if !refName().MatchString(target) {
		return target, nil
	}
	if locator, ok := d.refs[target]; ok {
		return locator, nil
	}
	return target, fmt.Errorf("%s is not a ref of the last snapshot; call adt_snapshot", target)
}

func (d *driver) snapshot(ctx context.Context, limit toolset.Timeout) (result drivers.Result, err error) {
	s, err := d.await(ctx, limit, anyScreen)
	if err != nil {
		return result, err
	}
	var text strings.Builder
	fmt.Fprintf(&text, "UI tree of %s: %s", s.app, toolset.Count(len(s.nodes), "element"))
	if s.app == d.app.name {
		result.Shows = []string{showsTree}
	} else {
		fmt.Fprintf(&text, "; %s is not in front, so this is no evidence", d.app.name)
	}
	// Numbers are never reused, so an old ref cannot mean a new element.
	d.refs = map[string]string{}
	for _, n := range s.nodes {
		d.lastRef++
		ref := fmt.Sprint("e", d.lastRef)
		d.refs[ref] = s.locator(n)
		fmt.Fprintf(&text, "\n%s%s %s", strings.Repeat("  ", n.depth), ref, n)
	}
	result.Text = text.String()
	return result, nil
}

type expectArgs struct {
	Text    string `json:"text,omitempty"`
	Target  string `json:"target,omitempty" jsonschema:"the element to look at"`
	Absent  bool   `json:"absent,omitempty"`
	Checked *bool  `json:"checked,omitempty"`
	Enabled *bool  `json:"enabled,omitempty"`
	toolset.Timeout
}

func (d *driver) expect(ctx context.Context, a expectArgs) (result drivers.Result, err error) {
	if a.Text == "" && a.Target == "" {
		return result, errors.New("there is nothing to expect; give text or target")
	}
	if a.Target, err = d.lasting(a.Target); err != nil {
		return result, err
	}
	result.Replay = replay(a)
	what := strings.TrimSpace(a.Target + " " + strings.TrimPrefix(fmt.Sprintf("%q", a.Text), `""`))
	if a.Checked != nil {
		what += fmt.Sprint(" checked=", *a.Checked)
	}
	if a.Enabled != nil {
		what += fmt.Sprint(" enabled=", *a.Enabled)
	}
	if a.Absent {
		what = "no " + what
	}
	s, err := d.await(ctx, a.Timeout, func(s *screen) error {
		nodes := s.nodes
		if a.Target != "" {
			nodes = s.all(a.Target)
		}
		present := slices.ContainsFunc(nodes, func(n *node) bool {
			return (strings.Contains(n.Text, a.Text) || strings.Contains(n.Desc, a.Text)) &&
				(a.Checked == nil || *a.Checked == n.Checked) && (a.Enabled == nil || *a.Enabled == n.Enabled)
		})
		// An app that has exited must not satisfy an expectation that something is absent.
		if present == a.Absent || a.Absent && s.app != d.app.name {
			return drivers.Missed(fmt.Errorf("expected %s", what))
		}
		return nil
	})
	if err != nil {
		return result, err
	}
	result.Text, result.Expectation = "Saw "+what, true
	if s.app == d.app.name {
		result.Shows = []string{showsTree}
	}
	return result, nil
}

func (d *driver) screenshot(ctx context.Context, _ struct{}) (result drivers.Result, err error) {
	if err := d.launched(ctx); err != nil {
		return result, err
	}
	data, picture, err := d.screencap(ctx)
	if err != nil {
		return result, err
	}
	path := filepath.Join(d.host.Dir, "android-"+rand.Text()[:10]+".png")
	if err := errors.Join(os.MkdirAll(d.host.Dir, 0o700), os.WriteFile(path, data, 0o600)); err != nil {
		return result, fmt.Errorf("cannot save the screenshot: %w", err)
	}
	var small bytes.Buffer
	if err := png.Encode(&small, shrink(picture)); err != nil {
		return result, err
	}
	size := picture.Bounds().Size()
	result.Image = &drivers.Image{MIME: "image/png", Data: small.Bytes(), Path: path}
	result.Text = fmt.Sprintf("Screenshot of %s (%dx%d on the device)", d.serial, size.X, size.Y)
	if err := d.checkRunning(ctx); err != nil {
		result.Text += "; it is no evidence: " + err.Error()
	} else {
		result.Shows = []string{showsScreenshot}
	}
	return result, nil
}

func (d *driver) screencap(ctx context.Context) (data []byte, picture image.Image, err error) {
	if data, err = d.do(ctx, "exec-out", "screencap", "-p"); err != nil {
		return nil, nil, err
	}
	// A device with several displays prints a warning first.
	data = data[max(0, bytes.Index(data, []byte("\x89PNG"))):]
	if picture, err = png.Decode(bytes.NewReader(data)); err != nil {
		return nil, nil,
			errors.New("the device gave no picture; a window with FLAG_SECURE has none, so use adt_snapshot")
	}
	return data, picture, nil
}

// record takes a picture of the screen that was just read, while the agent reads the reply, and returns its path.
func (d *driver) record() string {
	frame, wanted := toolset.NewFrame(d.host, &d.secrets)
	seen := d.seen
	if !wanted || seen == nil {
		return ""
	}
	d.recording.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), toolset.DefaultTimeout)
		defer cancel()
		_, picture, err := d.screencap(ctx)
		if err != nil {
			return
		}
		small := shrink(picture)
		step := picture.Bounds().Dy() / small.Bounds().Dy()
		var covers []image.Rectangle
		for _, n := range seen.nodes {
			if n.Password || frame.Secret(n.Text) {
				covers = append(covers, image.Rectangle{Min: n.area.Min.Div(step), Max: n.area.Max.Div(step)})
			}
		}
		frame.Paint(small, covers)
	})
	return frame.Path
}

// shrink averages squares of pixels until neither side passes maxSide.
func shrink(picture image.Image) image.Image {
	size := picture.Bounds().Size()
	step := (max(size.X, size.Y) + maxSide - 1) / maxSide
	small := image.NewRGBA(image.Rect(0, 0, max(1, size.X/step), max(1, size.Y/step)))
	for y := range small.Rect.Dy() {
		for x := range small.Rect.Dx() {
			var red, green, blue uint32
			for i := range step * step {
				r, g, b, _ := picture.At(x*step+i%step, y*step+i/step).RGBA()
				red, green, blue = red+r>>8, green+g>>8, blue+b>>8
			}
			n := uint32(step * step)
			small.SetRGBA(x, y, color.RGBA{uint8(red / n), uint8(green / n), uint8(blue / n), 255})
		}
	}
	return small
}
