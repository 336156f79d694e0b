package toolset

import (
	"bytes"
	"crypto/rand"
	"image"
	"image/draw"
	"image/jpeg"
	"os"
	"path/filepath"
	"strings"

	"proofmark/drivers"
)

const (
	// FrameQuality is the JPEG quality of a recording.
	FrameQuality = 60
	// maxFrame bounds one picture of a recording, in bytes.
	maxFrame = 1 << 20
)

// Frame is one picture of a recording, which is still to be taken.
type Frame struct {
	Path string
	// Secret reports whether a text must not be seen in it.
	Secret func(text string) bool
}

// NewFrame names a picture, and reports false if the host wants no recording.
func NewFrame(host drivers.Host, own *Secrets) (Frame, bool) {
	// The host learns of a call's own secrets only once the call has returned.
	known := own.All()
	return Frame{
		Path: filepath.Join(host.Dir, "frame-"+rand.Text()[:12]+".jpg"),
		Secret: func(text string) bool {
			for _, value := range known {
				if strings.Contains(text, value) {
					return true
				}
			}
			return host.Secret(text)
		},
	}, host.Secret != nil
}

// Paint saves a picture with some parts of it painted over.
func (f Frame) Paint(picture image.Image, covers []image.Rectangle) {
	canvas := image.NewRGBA(picture.Bounds())
	draw.Draw(canvas, canvas.Rect, picture, canvas.Rect.Min, draw.Src)
	for _, cover := range covers {
		draw.Draw(canvas, cover.Inset(-2), image.Black, image.Point{}, draw.Src)
	}
	var data bytes.Buffer
	if jpeg.Encode(&data, canvas, &jpeg.Options{Quality: FrameQuality}) == nil {
		f.Save(data.Bytes())
	}
}

// Save writes a JPEG, whole or not at all. A lost picture fails no call: the recording goes without it.
func (f Frame) Save(data []byte) {
	if len(data) <= maxFrame && os.MkdirAll(filepath.Dir(f.Path), 0o700) == nil &&
		os.WriteFile(f.Path+".part", data, 0o600) == nil {
		_ = os.Rename(f.Path+".part", f.Path)
	}
}
