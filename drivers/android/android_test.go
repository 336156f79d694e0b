package android

import (
	"fmt"
	"html"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"mvdan.cc/sh/v3/shell"
	"pgregory.net/rapid"

	"proofmark/drivers"
	"proofmark/drivers/toolset/drivertest"
)

type args = drivertest.Args

func TestAMissingADBSaysWhatToDo(t *testing.T) {
	options := map[string]string{"adb": "no-such-adb"}
	if err := Platform().Available(options); err == nil || !strings.Contains(err.Error(), "android.adb") {
		t.Errorf("Available gave %v", err)
	}
	drivertest.Open(t, Platform(), drivers.Host{Options: options}).Fails("adt_devices", nil, "android.adb")
}

func TestAPhoneIsChosenOnlyByName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		serials := rapid.SampledFrom([]string{"emulator-5554", "emulator-5556", "R58M12", "10.0.0.7:5555"})
		var all []device
		for _, serial := range rapid.SliceOfDistinct(serials, rapid.ID).Draw(t, "attached") {
			all = append(all, device{
				serial: serial, state: rapid.SampledFrom([]string{
					"device", "offline", "unauthorized",
				}).Draw(t, "state"),
			})
		}
		named := rapid.OneOf(rapid.Just(""), serials).Draw(t, "named")
		if v, err := choose(all, named, ""); err == nil &&
			(v.state != "device" || v.serial != named && (named != "" || !v.emulator())) {
			t.Fatalf("chose %v", v)
		}
	})
}

func TestTypedTextStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("%s a'\"\\$`;&|<>()*~#-\n"))).Draw(t, "text")
		commands, err := typing(text)
		if err != nil {
			t.Fatal(err)
		}
		var typed string
		for _, command := range commands {
			words, err := shell.Fields(command, func(string) string { return "expanded" })
			if err != nil || len(words) != 3 {
				t.Fatalf("%s is %q: %v", command, words, err)
			}
			typed += strings.NewReplacer("%s", " ", "KEYCODE_ENTER", "\n").Replace(words[2])
		}
		if typed != text {
			t.Fatalf("typed %q", typed)
		}
	})
}

func TestEveryLocatorFindsItsOwnElement(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.SampledFrom([]string{"", "a", "A", "a >> 1", "id=a", "e1"})
		dump := "<hierarchy>"
		for range rapid.IntRange(1, 6).Draw(t, "elements") {
			dump += fmt.Sprintf(
				`<node text="%s" content-desc="%s" resource-id="%s" class="%s" clickable="true" bounds="[0,0][9,9]"/>`,
				html.EscapeString(word.Draw(t, "text")), html.EscapeString(word.Draw(t, "desc")),
				rapid.SampledFrom([]string{"", "p:id/a", "b"}).Draw(t, "id"),
				rapid.SampledFrom([]string{"", "w.Button", "w.EditText"}).Draw(t, "class"))
		}
		s, err := parseScreen(dump + "</hierarchy>")
		if err != nil {
			t.Fatal(err)
		}
		for _, n := range s.nodes {
			if found, err := s.find(s.locator(n)); found != n {
				t.Fatalf("%s found %v: %v", s.locator(n), found, err)
			}
		}
	})
}

const sampleLog = `--------- beginning of main
 100.000001   512   540 I ActivityManager: Start proc 4001:com.shop:sync/u0a1 for service {com.shop/.Sync}
 100.000002   512   540 I ActivityManager: Start proc 4002:com.shop.other/u0a2 for service {com.shop.other/.Sync}
 100.000003  4001  4001 I Sync    : started: now
 100.000004  4002  4002 E AndroidRuntime: Process: com.shop.other, PID: 4002
 100.000005  4003  4003 E AndroidRuntime: Process: com.shop, PID: 4003
 100.000004  4002  4002 E AndroidRuntime: java.lang.OtherException
 100.000005  4003  4003 E AndroidRuntime: java.lang.NullPointerException: cart
 100.000006   512   540 E ActivityManager: ANR in com.shop.other`

func TestOnlyTheAppsOwnLinesAreKeptAndOnlyOnce(t *testing.T) {
	log := &appLog{name: "com.shop", pids: map[string]bool{}}
	log.add(sampleLog)
	log.add(sampleLog)
	want := []string{
		"I Sync: started: now", "E AndroidRuntime: Process: com.shop, PID: 4003",
		"E AndroidRuntime: java.lang.NullPointerException: cart",
	}
	if diff := cmp.Diff(want, log.unread); diff != "" {
		t.Error(diff)
	}
	if crashes := log.takeCrashes(); len(crashes) != 1 || crashes[0].Keys[0] != "NullPointerException" {
		t.Errorf("crashes: %v", crashes)
	}
	log.add(strings.Repeat("101.0 4001 4001 I Sync: again\n", 2*maxLogLines))
	if len(log.unread) != maxLogLines {
		t.Errorf("kept %d lines", len(log.unread))
	}
}

func FuzzDeviceOutput(f *testing.F) {
	f.Add(sampleLog)
	f.Add(
		`<hierarchy><node text="a" bounds="[0,0][1,1]"><node clickable="true" bounds="[0,0][1,1]"/></node></hierarchy>`)
	f.Fuzz(func(_ *testing.T, output string) {
		(&appLog{name: "com.shop", pids: map[string]bool{}}).add(output)
		if s, err := parseScreen(output); err == nil {
			for _, n := range s.nodes {
				s.all(s.locator(n))
			}
		}
	})
}

func TestAButtonInAListIsNamedByItsRow(t *testing.T) {
	list := func(names ...string) *screen {
		dump := `<hierarchy><node scrollable="true" bounds="[0,0][9,9]">`
		for _, name := range names {
			dump += `<node><node text="` + name +
				`" bounds="[0,0][9,9]"/><node text="Delete" class="w.Button" bounds="[0,0][9,9]"/></node>`
		}
		s, err := parseScreen(dump + "</node></hierarchy>")
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	s := list("Food", "Rent")
	target := s.locator(s.nodes[4])
	if target != `text=Delete beside "Rent"` || positional(target) || !positional("text=Delete >> 2") ||
		!positional("10,20") {
		t.Fatalf("named %s", target)
	}
	s = list("Rent", "By hand", "Food")
	if found, err := s.find(target); err != nil || found != s.nodes[2] {
		t.Errorf("found %v, %v", found, err)
	}
	if found, err := list("Rent deposit").find(target); err == nil {
		t.Errorf("found %v in another row", found)
	}
}
