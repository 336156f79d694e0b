package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"proofmark/protocol"
	"proofmark/server/render"
)

// progress keeps one line on the terminal that says what is running. It erases
// itself, so that only the receipt stays.
type progress struct {
	out  io.Writer
	quit chan struct{}
	done sync.WaitGroup

	mu      sync.Mutex
	running []started
	ended   int
	failed  int
}

type started struct {
	id string
	at time.Time
}

func startProgress(out io.Writer) *progress {
	p := &progress{out: out, quit: make(chan struct{})}
	p.done.Go(func() {
		ticker := time.NewTicker(100 * time.Millisecond)
		defer ticker.Stop()
		for frame := 0; ; frame++ {
			select {
			case <-p.quit:
				fmt.Fprint(out, "\r\x1b[K")
				return
			case <-ticker.C:
				fmt.Fprint(out, "\r\x1b[K"+p.line(frame))
			}
		}
	})
	return p
}

func (p *progress) stop() {
	close(p.quit)
	p.done.Wait()
}

func (p *progress) update(event protocol.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if event.Trial != "" {
		p.running = []started{{event.Trial, time.Now()}}
		return
	}
	if event.Run == nil {
		p.running = append(p.running, started{event.Check.ID, time.Now()})
		return
	}
	p.running = slices.DeleteFunc(p.running, func(s started) bool { return s.id == event.Check.ID })
	p.ended++
	if event.Run.Status == protocol.RunFailed || event.Run.Status == protocol.RunTimedOut {
		p.failed++
	}
}

func (p *progress) line(frame int) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	var parts []string
	for _, s := range p.running {
		parts = append(parts, fmt.Sprintf("%s %d s", render.Clean(s.id), int(time.Since(s.at).Seconds())))
	}
	if len(parts) == 0 {
		parts = append(parts, "reading the changes")
	}
	if p.ended > 0 {
		parts = append(parts, fmt.Sprintf("%d done, %d failed", p.ended, p.failed))
	}
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	line := string(spinner[frame%len(spinner)]) + " " + strings.Join(parts, " · ")
	// A line that wraps could not be erased.
	if f, ok := p.out.(*os.File); ok {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
			line = render.Cut(line, width)
		}
	}
	return line
}
