//go:build e2e

package android

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"proofmark/drivers"
	"proofmark/drivers/toolset/drivertest"
	"proofmark/server/e2e/adbsim"
)

// anyDevice returns a driver for the device that ANDROID_SERIAL names, or for
// a simulated one, and a way to run a line in its shell.
func anyDevice(t *testing.T) (*drivertest.Session, func(string) string) {
	serial := os.Getenv("ANDROID_SERIAL")
	if serial == "" {
		serial = adbsim.Start(t).Emulator().Serial
	}
	return drivertest.Open(t, Platform(), drivers.Host{}), shellOf(t, serial)
}

func shellOf(t *testing.T, serial string) func(string) string {
	return func(script string) string {
		out, err := exec.Command("adb", "-s", serial, "shell", script).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
		return strings.TrimSpace(string(out))
	}
}

// simulated returns a driver with an app launched on a simulated emulator.
func simulated(t *testing.T) (*drivertest.Session, *adbsim.Device) {
	device := adbsim.Start(t).Emulator()
	s := drivertest.Open(t, Platform(), drivers.Host{})
	s.OK("adt_launch", args{"package": adbsim.Settings})
	return s, device
}

func ref(t *testing.T, snapshot drivers.Result, text string) string {
	match := regexp.MustCompile(`(?i)(e\d+) .*` + regexp.QuoteMeta(text)).FindStringSubmatch(snapshot.Text)
	if match == nil {
		t.Fatalf("no %q in\n%s", text, snapshot.Text)
	}
	return match[1]
}

func TestE2EACycleOnAnyDevice(t *testing.T) {
	s, shell := anyDevice(t)
	s.Fails("adt_logcat", nil, "adt_launch first")
	s.Fails("adt_launch", args{"package": "com.example.absent"}, "not installed", "adt_install")
	launched := s.OK("adt_launch", args{"package": adbsim.Settings})
	s.Shows(launched, "launch")
	tree := s.OK("adt_snapshot", nil)
	s.Shows(tree, "tree")

	shot := s.OK("adt_screenshot", nil)
	s.Shows(shot, "screenshot")
	size, err := png.DecodeConfig(bytes.NewReader(shot.Image.Data))
	if _, missing := os.Stat(shot.Image.Path); err != nil || missing != nil || size.Height > maxSide ||
		shot.Subject != launched.Subject {
		t.Errorf("the screenshot is %+v: %v, %v", size, err, missing)
	}

	tapped := s.OK("adt_tap", args{"target": ref(t, tree, `"Search settings`)})
	if !regexp.MustCompile(`"target":"(id|text|desc)=`).Match(tapped.Replay) {
		t.Errorf("the replay is %s", tapped.Replay)
	}
	const text = `it's "100%s" $HOME; a&b | (c) \ *`
	s.OK("adt_type", args{"text": text + "x"})
	s.OK("adt_key", args{"keys": []string{"del"}})
	if !s.OK("adt_expect", args{"target": "text=" + text}).Expectation {
		t.Error("an expectation is not marked")
	}

	s.OK("adt_launch", args{"package": adbsim.Settings})
	if _, err := s.Call(t.Context(), "adt_tap", tapped.Replay); err != nil {
		t.Errorf("the replay failed: %v", err)
	}
	read := s.OK("adt_logcat", nil, "0 crash reports")
	s.Shows(read, "logcat")
	s.Saw(read)
	shell("am crash " + adbsim.Settings)
	adbsim.Eventually(t, "the crash is seen", func() bool { return len(s.OK("adt_logcat", nil).Errors) == 1 })
	s.OK("adt_stop", nil)
	s.Shows(s.OK("adt_screenshot", nil, "no evidence"))
}

func TestE2ETheProxyIsRestoredOnAnyDevice(t *testing.T) {
	const get, asChild = "settings get global http_proxy", "PROOFMARK_TEST_CAPTURE"
	if os.Getenv(asChild) != "" {
		drivertest.Open(t, Platform(), drivers.Host{}).OK("adt_network", args{"action": "start"})
		time.Sleep(time.Hour)
	}
	s, shell := anyDevice(t)
	before := shell(get)
	for _, end := range []func(){func() { s.OK("adt_network", args{"action": "stop"}) }, func() { _ = s.Close() }} {
		s.OK("adt_network", args{"action": "start"})
		during := shell(get)
		if end(); during == before || shell(get) != before {
			t.Fatalf("the proxy was %q, then %q, then %q", before, during, shell(get))
		}
	}

	child := exec.Command(os.Args[0], "-test.run", "^"+t.Name()+"$")
	child.Env = append(os.Environ(), asChild+"=1", "TMPDIR="+t.TempDir())
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = child.Process.Kill(), child.Wait() }()
	adbsim.Eventually(t, "the child captures", func() bool { return shell(get) != before })
	s.Fails("adt_network", args{"action": "start"}, "another session")
	if err := child.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	adbsim.Eventually(t, "the setting is back", func() bool { return shell(get) == before })
}

func TestE2ETheProxyIsRestoredAfterALostDevice(t *testing.T) {
	server := adbsim.Start(t)
	phone := server.Phone()
	const own = "proxy.example:3128"
	shellOf(t, phone.Serial)("settings put global http_proxy " + own)
	s := drivertest.Open(t, Platform(), drivers.Host{})
	s.OK("adt_devices", args{"serial": phone.Serial})

	s.OK("adt_network", args{"action": "start"})
	server.Unplug(phone)
	adbsim.Eventually(t, "the phone restores its setting", func() bool { return phone.Proxy() == own })
	s.Fails("adt_network", args{"action": "read", "expect": "GET"}, "capture ended")

	server.Replug(phone)
	s.OK("adt_network", args{"action": "start"})
	phone.LosePower()
	server.Replug(phone)
	left := phone.Proxy()
	drivertest.Open(t, Platform(), drivers.Host{}).OK("adt_devices", args{"serial": phone.Serial})
	if left == own || phone.Proxy() != own {
		t.Errorf("the proxy was left at %q, and is %q after the next session began", left, phone.Proxy())
	}
}

func TestE2ERequestsAreCaptured(t *testing.T) {
	s, device := simulated(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/broken" {
			w.WriteHeader(http.StatusInternalServerError)
		}
		fmt.Fprint(w, "hello")
	}))
	defer server.Close()
	host := server.Listener.Addr().String()
	fetch := func(url string) drivers.Result {
		s.OK("adt_type", args{"target": "id=search", "text": url, "clear": true})
		return s.OK("adt_tap", args{"target": "Fetch"})
	}
	s.Fails("adt_network", args{"action": "read"}, "action start")
	s.OK("adt_network", args{"action": "start"})
	s.Saw(fetch("http://" + host + "/cart?token=abcdef"))
	s.OK("adt_expect", args{"text": "Fetched 200 hello"})
	s.Hides(s.OK("adt_network", args{"action": "read", "expect": "/cart?token=abcdef 200"}, "1 new request"), "abcdef")
	s.Saw(fetch("http://"+host+"/broken"), "/broken answered 500")
	fetch("https://" + host)
	s.OK("adt_expect", args{"text": "Fetched 200 hello"})
	s.Fails("adt_network", args{"action": "stop", "expect": "POST", "timeoutMs": 100}, "CONNECT "+host)
	if device.Proxy() != "" {
		t.Errorf("apps still use %s", device.Proxy())
	}
}

func TestE2EOldAndDamagedBuildsOnAnyDevice(t *testing.T) {
	s, _ := anyDevice(t)
	apk, source := filepath.Join(s.Host.Root, "app.apk"), filepath.Join(s.Host.Root, "Main.kt")
	if err := os.WriteFile(apk, []byte("damaged"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.Fails("adt_install", args{"apk": "app.apk"}, "INSTALL_PARSE_FAILED")
	later := time.Now().Add(time.Hour)
	if err := errors.Join(os.WriteFile(source, nil, 0o600), os.Chtimes(source, later, later)); err != nil {
		t.Fatal(err)
	}
	s.Fails("adt_install", args{"apk": "app.apk"}, "older than Main.kt")
	s.Fails("adt_launch", args{"package": adbsim.Settings}, "Main.kt", "old code")
}

func TestE2EOldCodeIsRefused(t *testing.T) {
	s, _ := simulated(t)
	const name, apk = "com.example.shop", "app/build/app.apk"
	write := func(path string, data []byte, age time.Duration) {
		file, at := filepath.Join(s.Host.Root, path), time.Now().Add(-age)
		for _, err := range []error{
			os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, data, 0o600), os.Chtimes(file, at, at),
		} {
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	write("app/src/main/Main.kt", nil, time.Minute)
	write(apk, adbsim.APK(name), time.Hour)
	s.Fails("adt_install", args{"apk": apk}, "older than app/src/main/Main.kt")
	write(apk, []byte("damaged"), 0)
	s.Fails("adt_install", args{"apk": apk}, "INSTALL_PARSE_FAILED_NOT_APK")
	write(apk, adbsim.APK(name), 0)
	s.OK("adt_install", args{"apk": apk})
	write("app/src/test/MainTest.kt", nil, -time.Hour)
	write("app/build/R.java", nil, -time.Hour)
	s.OK("adt_launch", args{"package": name})
	write("app/src/main/res/values/strings.xml", nil, -time.Hour)
	s.Fails("adt_launch", args{"package": name}, "strings.xml", "old code")
}

func TestE2ECrashesAndANRsAreSeenByTheCallThatCausedThem(t *testing.T) {
	s, _ := simulated(t)
	s.Saw(s.OK("adt_tap", args{"target": "Freeze"}), "not responding")
	s.Saw(s.OK("adt_tap", args{"target": "Crash"}), "IllegalStateException: the cart is empty")
	s.Shows(s.OK("adt_snapshot", nil, "no evidence"))
	s.Shows(s.OK("adt_screenshot", nil, "no evidence"))
	s.Fails("adt_expect", args{"text": "Error", "absent": true}, "is not running")
	read := s.OK("adt_logcat", args{"level": "E"}, "2 crash reports", "Reason: Input dispatching timed out",
		"MainActivity.kt:42")
	if s.Saw(read); strings.Contains(read.Text, "onCreate") || strings.Contains(read.Text, "another process") {
		t.Errorf("too much was read:\n%s", read.Text)
	}

	s.Saw(s.Fails("adt_launch", args{"package": adbsim.Settings, "activity": ".BrokenActivity"},
		"Unable to start activity"), "RuntimeException")
	s.Saw(s.OK("adt_launch", args{"package": adbsim.Settings}))
	s.Saw(s.OK("adt_tap", args{"target": "natively"}), "SIGSEGV")
}

func TestE2EGesturesLinksAndExpectations(t *testing.T) {
	s, device := simulated(t)
	device.Animate(2)
	tree := s.OK("adt_snapshot", nil, `Switch "Dark mode" id=dark clickable unchecked`,
		`Button "Save" id=save disabled`)
	s.Fails("adt_tap", args{"target": "Save", "timeoutMs": 1}, "disabled")
	s.OK("adt_tap", args{"target": "Dark mode"})
	s.OK("adt_expect", args{"target": "id=dark", "checked": true})
	s.Fails("adt_expect", args{"target": "Save", "enabled": false, "timeoutMs": 1}, "timed out", `shows "Ready"`)

	s.Fails("adt_tap", args{"target": "Item"}, "matches 2 elements")
	var replayed tapArgs
	if err := json.Unmarshal(s.OK("adt_tap", args{"target": ref(t, tree, "Item 2")}).Replay, &replayed); err != nil ||
		replayed.Target != "text=Item 2" {
		t.Errorf("the replay has the target %q: %v", replayed.Target, err)
	}
	s.OK("adt_logcat", args{"grep": "chose"}, "1 new line", "chose Item 2")
	s.OK("adt_swipe", args{"direction": "up"})
	s.OK("adt_expect", args{"text": "Item 1", "absent": true})
	s.OK("adt_tap", args{"target": "540,1400", "long": true})
	s.OK("adt_expect", args{"text": "Held"})
	s.OK("adt_snapshot", nil)
	s.Fails("adt_tap", args{"target": ref(t, tree, "Save")}, "not a ref of the last snapshot")

	s.Hides(s.OK("adt_type", args{"target": "id=password", "text": "hunter2\n"}), "hunter2")
	if text := s.OK("adt_snapshot", nil, "Submitted").Text; strings.Contains(text, "hunter2") {
		t.Errorf("the password is in the tree:\n%s", text)
	}
	const link = "sample://cart?a=1&b='2';c"
	s.OK("adt_launch", args{"url": link})
	s.OK("adt_expect", args{"text": "Opened " + link})

	device.Animate(1000)
	s.Fails("adt_snapshot", args{"timeoutMs": 1}, "could not get idle state", "animations")
}

func TestE2EBadCallsOnAnyDevice(t *testing.T) {
	s, _ := anyDevice(t)
	s.OK("adt_launch", args{"package": adbsim.Settings})
	if _, err := s.Try("adt_expect", args{"text": "No screen says this", "timeoutMs": 1}); !errors.As(err,
		new(drivers.Miss)) {
		t.Errorf("want a miss, got %v", err)
	}
	s.Fails("adt_tap", args{"target": "e9999"}, "not a ref of the last snapshot")
	s.Fails("adt_devices", args{"serial": "other"}, "not attached")
	s.Fails("adt_launch", args{"url": "other://x"}, "unable to resolve")
	s.Fails("adt_launch", args{"package": "a; reboot"}, "not a package")
	s.Fails("adt_type", args{"text": "é"}, "only printable ASCII")
	s.Fails("adt_type", args{"text": strings.Repeat("x", maxTyped+1)}, "in parts")
	s.Fails("adt_key", args{"keys": []string{"RETURN"}}, `no key "RETURN"`)
	s.Fails("adt_swipe", args{"direction": "in"}, "up, down")
	s.OK("adt_swipe", args{"direction": "up"})
	s.Shows(s.OK("adt_snapshot", nil), "tree")
}

func TestE2EChoosingADevice(t *testing.T) {
	server := adbsim.Start(t)
	s := drivertest.Open(t, Platform(), drivers.Host{})
	launch := args{"package": adbsim.Settings}
	s.Fails("adt_launch", launch, "no device", "emulator -avd")
	phone := server.Phone()
	s.Fails("adt_launch", launch, "only when named")
	emulator := server.Emulator()
	s.Fails("adt_launch", launch, "2 devices", phone.Serial, emulator.Serial)
	s.OK("adt_devices", nil, "2 devices", emulator.Serial+" (emulator, ready) Simulated")
	s.Fails("adt_devices", args{"serial": "other"}, "not attached")

	s.OK("adt_launch", args{"package": adbsim.Settings, "serial": emulator.Serial})
	server.Unplug(emulator)
	s.Fails("adt_snapshot", nil, emulator.Serial)
	if commands := phone.Commands(); len(commands) > 0 {
		t.Fatalf("the phone was touched before it was named: %q", commands)
	}

	s.OK("adt_launch", args{"package": adbsim.Settings, "serial": phone.Serial})
	server.Unplug(phone)
	s.Fails("adt_snapshot", nil, "offline", "adb reconnect")
	server.Replug(phone)
	s.OK("adt_snapshot", nil, "Ready")
}

func TestE2EAServerThatTheDriverStartedEndsWithIt(t *testing.T) {
	server := adbsim.Isolate(t)
	s := drivertest.Open(t, Platform(), drivers.Host{})
	s.OK("adt_devices", nil, "0 devices")
	running := server.Listening()
	if err := s.Close(); err != nil || !running || server.Listening() {
		t.Errorf("listening before: %v, after: %v; %v", running, server.Listening(), err)
	}
}
