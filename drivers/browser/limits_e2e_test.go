//go:build e2e && unix

package browser

import (
	"bytes"
	"image"
	"net/http"
	"os"
	"strings"
	"testing"
)

func TestE2ELimits(t *testing.T) {
	r := newRig(t)
	r.run("a noisy picture is shrunk for the model", func(t *testing.T) {
		r.open(`<canvas id=c width=1200 height=1800></canvas><script>
			const g = c.getContext('2d'), dots = g.createImageData(1200, 1800)
			dots.data.forEach((_, i) => dots.data[i] = i % 4 == 3 ? 255 : Math.random() * 256)
			g.putImageData(dots, 0, 0)</script>`)
		if size := len(r.do("screenshot", args{"fullPage": true}).Image.Data); size > 750<<10 {
			t.Errorf("%d bytes", size)
		}
	})
	r.run("a vast page is saved smaller", func(t *testing.T) {
		for _, style := range []string{"height:64000px", "width:8000px;height:8000px"} {
			r.open(`<div style="` + style + `"></div>`)
			saved, err := os.ReadFile(r.do("screenshot", args{"fullPage": true}).Image.Path)
			if err != nil {
				t.Fatal(err)
			}
			// Each side is rounded to a whole pixel.
			if size, _, err := image.DecodeConfig(bytes.NewReader(saved)); err != nil || size.Height > 32_000 ||
				(size.Width-1)*(size.Height-1) > 40e6 {
				t.Errorf("%s: %dx%d (%v)", style, size.Width, size.Height, err)
			}
		}
	})
	r.run("a large body is not kept", func(t *testing.T) {
		r.handle("/large", http.StatusOK, strings.Repeat("x", 4<<20+1))
		r.open(`<script>fetch('/large').then(r => r.text()).then(() => document.body.append('fetched'))</script><body>`)
		r.do("expect", args{"text": "fetched"})
		r.driver.log.mu.Lock()
		var number int
		for _, request := range r.driver.log.requests {
			if strings.HasSuffix(request.url, "/large") {
				number = request.number
			}
		}
		r.driver.log.mu.Unlock()
		if text := r.do("network", args{"request": number}).Text; !strings.Contains(text, "over 4 MiB") {
			t.Errorf("%.200s", text)
		}
	})
}
