package browser

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"proofmark/drivers/process"
)

const (
	profilePrefix = "proofmark-browser-"
	nowhere       = "http://nowhere.invalid:0/"
	// maxMessage bounds one message from the browser.
	maxMessage = 256 << 20
)

type options struct {
	executable string
	headless   bool
}

func readOptions(root string, given map[string]string) (options, error) {
	o := options{headless: true}
	var err error
	if text := given["headless"]; text != "" {
		if o.headless, err = strconv.ParseBool(text); err != nil {
			return o, fmt.Errorf("browser.headless is %q; set it to true or false", text)
		}
	}
	if name := given["executable"]; name != "" {
		if !filepath.IsAbs(name) && filepath.Base(name) != name {
			name = filepath.Join(root, name)
		}
		if o.executable, err = exec.LookPath(name); err != nil {
			return o, fmt.Errorf("browser.executable names no program (%w); correct or unset it", err)
		}
		return o, nil
	}
	for _, name := range knownBrowsers() {
		if o.executable, err = exec.LookPath(name); err == nil {
			return o, nil
		}
	}
	return o,
		errors.New(
			"no browser was found; install Chrome, Chromium or Edge, or name one in the setting browser.executable")
}

func knownBrowsers() []string {
	names := []string{
		"google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "microsoft-edge", "chrome", "msedge",
	}
	switch runtime.GOOS {
	case "darwin":
		for _, app := range []string{"Google Chrome", "Chromium", "Microsoft Edge"} {
			program := "/Applications/" + app + ".app/Contents/MacOS/" + app
			names = append(names, program, os.Getenv("HOME")+program)
		}
	case "windows":
		for _, program := range []string{
			`Google\Chrome\Application\chrome.exe`, `Chromium\Application\chrome.exe`,
			`Microsoft\Edge\Application\msedge.exe`,
		} {
			for _, folder := range []string{"ProgramFiles", "ProgramFiles(x86)", "LocalAppData"} {
				names = append(names, filepath.Join(os.Getenv(folder), program))
			}
		}
	}
	return names
}

func flags(o options, profile string) []string {
	list := []string{
		"--remote-debugging-pipe", "--user-data-dir=" + profile, "--no-startup-window",
		"--no-first-run", "--no-default-browser-check", "--disable-search-engine-choice-screen",
		"--password-store=basic", "--use-mock-keychain", "--mute-audio", "--force-color-profile=srgb",
		"--disable-popup-blocking", "--disable-prompt-on-repost", "--disable-hang-monitor",
		"--allow-insecure-localhost",
		// Nothing but the page may use the network.
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-extensions",
		"--disable-default-apps", "--disable-component-extensions-with-background-pages",
		"--disable-domain-reliability",
		"--disable-client-side-phishing-detection", "--disable-breakpad", "--disable-field-trial-config", "--no-pings",
		// These two services have no switch, so they get an address that the browser refuses to call.
		"--gaia-url=" + nowhere, "--component-updater=url-source=" + nowhere,
		// A tab behind another runs as if it were in front, and takes input from its first moment.
		"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows",
		"--disable-renderer-backgrounding",
		"--disable-ipc-flooding-protection", "--allow-pre-commit-input",
		// A screenshot need not resize the window, or wait for a second frame.
		"--window-size=1280,900", "--enable-features=CDPScreenshotNewSurface",
		// With a page's frames in one process, one session sees all their elements and errors.
		"--disable-site-isolation-trials",
		"--disable-features=" + strings.Join([]string{
			"IsolateOrigins", "site-per-process", "IsolateSandboxedIframes",
			"BackForwardCache", "RenderDocument", "PaintHolding", "Prerender2", "HttpsUpgrades",
			"HttpsFirstBalancedModeAutoEnable",
			"Translate", "MediaRouter", "OptimizationHints", "AutofillServerCommunication",
			"NetworkTimeServiceQuerying",
			// The address bar's own pages would each start a renderer.
			"WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "InitialWebUI",
		}, ","),
	}
	if o.headless {
		list = append(list, "--headless", "--hide-scrollbars")
	}
	if os.Geteuid() == 0 { // Chrome refuses to run as root with its sandbox.
		list = append(list, "--no-sandbox")
	}
	return list
}

// running is a browser process, and the pipes that carry its messages, each
// ended by a zero byte. The browser exits when they close, however we end.
type running struct {
	path, profile string
	tree          *process.Tree
	from          *bufio.Reader
	fromFile      *os.File

	sending sync.Mutex
	to      *os.File

	mu     sync.Mutex
	stderr []byte
}

func launch(o options) (_ *running, err error) {
	r := &running{path: o.executable}
	if r.profile, err = os.MkdirTemp("", fmt.Sprintf("%s%d-", profilePrefix, os.Getpid())); err != nil {
		return nil, fmt.Errorf("cannot make the browser's profile: %w", err)
	}
	defer func() {
		if err != nil {
			_ = r.end()
			err = fmt.Errorf("cannot start %s: %w", o.executable, err)
		}
	}()
	var reads, writes *os.File
	if reads, r.to, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer reads.Close()
	if r.fromFile, writes, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer writes.Close()
	r.from = bufio.NewReaderSize(r.fromFile, 64<<10)

	cmd := exec.Command(o.executable, flags(o, r.profile)...)
	cmd.Stderr = r
	// Crash reports and temporary files go with the profile, if a socket's short path fits there.
	cmd.Env = append(os.Environ(), "CHROME_CONFIG_HOME="+r.profile)
	if len(r.profile) < 55 {
		cmd.Env = append(cmd.Env, "TMPDIR="+r.profile)
	} else if len(os.TempDir()) >= 55 {
		cmd.Env = append(cmd.Env, "TMPDIR=/tmp")
	}
	if err = passPipes(cmd, reads, writes); err != nil {
		return nil, err
	}
	if r.tree, err = process.Start(cmd); err != nil {
		return nil, err
	}
	removeAbandonedProfiles()
	return r, nil
}

// removeAbandonedProfiles clears up after owners that were killed. It spares
// recent ones, whose owner may live in another container.
func removeAbandonedProfiles() {
	profiles, _ := filepath.Glob(filepath.Join(os.TempDir(), profilePrefix+"*"))
	for _, profile := range profiles {
		var pid int
		if _, err := fmt.Sscanf(filepath.Base(profile), profilePrefix+"%d-", &pid); err != nil || process.Alive(pid) {
			continue
		}
		if info, err := os.Lstat(profile); err == nil && time.Since(info.ModTime()) > time.Hour {
			_ = os.RemoveAll(profile)
		}
	}
}

func (r *running) end() error {
	_ = r.to.Close()
	if r.tree != nil {
		r.tree.End()
	}
	_ = r.fromFile.Close()
	return os.RemoveAll(r.profile)
}

// Send writes one message.
func (r *running) Send(message []byte) error {
	r.sending.Lock()
	defer r.sending.Unlock()
	// Kill a browser that takes no input, since a half-written message cannot be taken back.
	stuck := time.AfterFunc(20*time.Second, r.tree.End)
	defer stuck.Stop()
	_, err := r.to.Write(append(message, 0))
	return err
}

// Read reads one message.
func (r *running) Read() ([]byte, error) {
	var message []byte
	for len(message) <= maxMessage {
		part, err := r.from.ReadSlice(0)
		message = append(message, part...)
		if err == nil {
			return message[:len(message)-1], nil
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
	}
	return nil, fmt.Errorf("the browser sent a message over the limit of %d MiB", maxMessage>>20)
}

// Write keeps the end of the browser's error output.
func (r *running) Write(text []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stderr = append(r.stderr, text...)
	r.stderr = r.stderr[max(0, len(r.stderr)-800):]
	return len(text), nil
}

func (r *running) outputTail() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(r.stderr), ""))
}
