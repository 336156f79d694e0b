package browser

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/go-rod/rod/lib/proto"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
)

const (
	// maxImageSide and maxImageBytes bound the picture that the model is sent.
	maxImageSide  = 2000
	maxImageBytes = 750 << 10
	// maxPixels and maxSavedSide bound the picture that is saved.
	maxPixels    = 40e6
	maxSavedSide = 32000
)

func (s *step) screenshot(ctx context.Context) error {
	area, err := s.area(ctx)
	if err != nil {
		return err
	}
	page := s.tab.state()
	s.chrome.locked(func() {
		if s.chrome.opened > 1 {
			s.tab.post(proto.PageBringToFront{})
		}
	})
	whole := s.args.FullPage || s.args.Target != ""
	capture := func(scale float64, format proto.PageCaptureScreenshotFormat) ([]byte, error) {
		command := proto.PageCaptureScreenshot{Format: format, OptimizeForSpeed: true, CaptureBeyondViewport: whole}
		if whole || scale < 1 {
			area.Scale = scale
			command.Clip = &area
		}
		if !whole && scale < 1 { // Only a clip can be scaled, and a clip must say where the viewport is.
			layout, err := proto.PageGetLayoutMetrics{}.Call(s.tab.in(ctx))
			if err != nil {
				return nil, err
			}
			area.X, area.Y = layout.CSSVisualViewport.PageX, layout.CSSVisualViewport.PageY
		}
		shot, err := command.Call(s.tab.in(ctx))
		if err != nil {
			return nil, err
		}
		return shot.Data, nil
	}
	side := max(area.Width, area.Height)
	saved, sent := min(1, math.Sqrt(maxPixels/(area.Width*area.Height)), maxSavedSide/side), min(1, maxImageSide/side)
	image := &drivers.Image{MIME: "image/png"}
	if image.Data, err = capture(saved, proto.PageCaptureScreenshotFormatPng); err != nil {
		return err
	}
	if image.Path, err = s.save(image.Data); err != nil {
		return fmt.Errorf("cannot save the screenshot: %w", err)
	}
	for scale := sent; scale < saved && image.MIME == "image/png" || len(image.Data) > maxImageBytes; scale *= 0.7 {
		if image.Data, err = capture(scale, proto.PageCaptureScreenshotFormatJpeg); err != nil {
			return err
		}
		image.MIME, sent = "image/jpeg", scale
	}
	s.say("Screenshot of %s, %.0fx%.0f\nSaved as %s", toolset.Clip(page.url, 200), area.Width, area.Height, image.Path)
	if sent < 1 {
		s.log.note("Shown at %.0f%%; for detail, scroll and take the viewport, or give a target.", 100*sent)
	}
	s.result.Image = image
	s.collectLines(ctx, s.tab, true)
	s.show(showsScreenshot, page)
	return nil
}

// area returns the part of the page to capture, in the page's coordinates.
func (s *step) area(ctx context.Context) (proto.PageViewport, error) {
	area := proto.PageViewport{Width: float64(s.view.width), Height: float64(s.view.height)}
	if s.args.Target != "" {
		err := s.withTarget(ctx, func(object proto.RuntimeRemoteObjectID) error {
			if _, err := s.ask(ctx, object, "scroll", 0, 0); err != nil {
				return err
			}
			box, err := proto.DOMGetContentQuads{ObjectID: object}.Call(s.tab.in(ctx))
			if err != nil {
				return err
			}
			rect := box.Box()
			if rect == nil || rect.Width < 1 || rect.Height < 1 {
				return notYet(s.target() + " is not visible")
			}
			area = proto.PageViewport{X: rect.X, Y: rect.Y, Width: rect.Width, Height: rect.Height}
			return nil
		})
		if err != nil {
			return area, err
		}
	}
	if s.args.Target == "" && !s.args.FullPage {
		return area, nil
	}
	layout, err := proto.PageGetLayoutMetrics{}.Call(s.tab.in(ctx))
	if err != nil {
		return area, err
	}
	if s.args.Target == "" {
		return proto.PageViewport{
			Width: max(area.Width, layout.CSSContentSize.Width), Height: max(area.Height, layout.CSSContentSize.Height),
		}, nil
	}
	area.X += layout.CSSVisualViewport.PageX
	area.Y += layout.CSSVisualViewport.PageY
	return area, nil
}

func (s *step) save(picture []byte) (string, error) {
	if err := os.MkdirAll(s.host.Dir, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(s.host.Dir, "screenshot-*.png")
	if err != nil {
		return "", err
	}
	_, err = file.Write(picture)
	return file.Name(), errors.Join(err, file.Close())
}
