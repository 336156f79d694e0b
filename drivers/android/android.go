// Package android exercises an app on an emulator or a phone, through Google's adb.
//
// A device that is not an emulator is touched only after it is named by its
// serial. Every word sent to the device's shell is quoted. Nothing counts from
// an app that was installed before its source last changed. The device itself
// restores its proxy setting when the connection to Proofmark ends.
package android

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
	"proofmark/protocol"
)

// What a call can show.
const (
	showsLaunch     = "launch"
	showsScreenshot = "screenshot"
	showsTree       = "tree"
	showsLogcat     = "logcat"
)

// Platform describes the Android cycle.
func Platform() drivers.Platform {
	return drivers.Platform{
		Name:     "android",
		Prefix:   "adt_",
		Summary:  "Android apps, on an emulator or a named phone, through adb",
		Patterns: []string{"**/*.{kt,java}", "**/res/**/*.xml", "**/AndroidManifest.xml"},
		Options: []drivers.Option{
			{Name: "adb", DefaultDoc: "found on the machine", NeedsTrust: true, Doc: "The adb program."},
		},
		Needs: []protocol.Need{
			{AnyOf: []string{showsLaunch}, How: "the app launched (adt_launch)"},
			{AnyOf: []string{showsScreenshot, showsTree},
				How: "a screenshot or the UI tree (adt_screenshot or adt_snapshot)"},
			{AnyOf: []string{showsLogcat}, How: "Logcat read (adt_logcat)"},
		},
		Lesson: "Build the app and install it (`adt_install`, or `./gradlew installDebug`), then `adt_launch` it. " +
			"Read the screen with `adt_snapshot`, use the change with `adt_tap` and `adt_type`, " +
			"and check the outcome with `adt_expect`. " +
			"Read `adt_logcat` last, and name every crash or ANR in the verdict. " +
			"Name a physical device only if the user asked for it.",
		Glances: []string{"adt_snapshot", "adt_screenshot", "adt_logcat"},
		Picture: "adt_screenshot", Positional: positional,
		Tools: func() []drivers.Tool { return tools().Specs() },
		Available: func(options map[string]string) error {
			_, err := findADB(options["adb"])
			return err
		},
		Open: func(host drivers.Host) drivers.Driver {
			return &driver{host: host, adb: &adbProgram{option: host.Options["adb"]}}
		},
	}
}

func tools() toolset.Set[*driver] {
	acts := func(name, description string) drivers.Tool { return drivers.Tool{Name: name, Description: description} }
	looks := func(name, description string) drivers.Tool {
		return drivers.Tool{Name: name, Description: description, ReadOnly: true}
	}
	return toolset.Set[*driver]{
		toolset.New(looks("adt_devices",
			"List devices. A serial chooses the one for later calls; a phone is never used without."),
			(*driver).devices),
		toolset.New(acts("adt_install", "Install an APK from the workspace."), (*driver).install),
		toolset.New(acts("adt_launch", "Start an app afresh. A url alone opens a deep link in the running app."),
			(*driver).launch),
		toolset.New(acts("adt_stop", "Stop the app."), (*driver).stop),
		toolset.New(looks("adt_snapshot", "Read the screen as a UI tree with refs."), (*driver).snapshot),
		toolset.New(looks("adt_screenshot", "Take a screenshot."), (*driver).screenshot),
		toolset.New(acts("adt_tap", "Tap an element, once it is there."), (*driver).tap),
		toolset.New(acts("adt_swipe", "Swipe across the screen or an element."), (*driver).swipe),
		toolset.New(acts("adt_type", "Type ASCII text into the target, or the focused field."), (*driver).typeText),
		toolset.New(acts("adt_key", "Press keys such as BACK, ENTER, DEL, HOME."), (*driver).key),
		toolset.New(looks("adt_expect", "Wait for text or an element; fails if it does not come."), (*driver).expect),
		toolset.New(looks("adt_logcat", "Read the app's new log lines, crashes and ANRs first."), (*driver).logcat),
		toolset.New(acts("adt_network", "Capture the device's HTTP through a proxy; HTTPS shows hosts only."),
			(*driver).network),
	}
}

type driver struct {
	host    drivers.Host
	adb     bridge
	named   string // the serial that a call gave
	serial  string // the device in use
	app     *app   // the launched app, if any
	capture *capture
	refs    map[string]string // the last snapshot's, each to its locator
	lastRef int
	// seen is the screen that this call read last, and recording the picture of it that is being taken.
	seen      *screen
	recording sync.WaitGroup
	secrets   toolset.Secrets
}

func (d *driver) Call(ctx context.Context, tool string, args json.RawMessage) (drivers.Result, error) {
	d.recording.Wait()
	d.seen = nil
	result, err := tools().Call(ctx, d, tool, args)
	if d.app != nil {
		// Any action may have crashed the app. What cannot be read now is read by the next call.
		if tool != "adt_logcat" {
			_ = d.readLog(ctx)
		}
		for _, crash := range d.app.log.takeCrashes() {
			result.Errors = append(result.Errors, crash)
			if err != nil {
				err = errors.Join(err, errors.New(crash.Text))
			}
		}
		if result.Shows != nil || result.Expectation {
			result.Subject = d.app.id
		}
	}
	if d.capture != nil {
		result.Errors = append(result.Errors, d.capture.proxy.takeErrors()...)
	}
	d.secrets.Scan(result.Text)
	result.Secrets = d.secrets.All()
	// After an action the screen may differ from the one that was read, so its secrets are not
	// known.
	if err != nil || tool == "adt_snapshot" || tool == "adt_expect" {
		result.Frame = d.record()
	}
	return result, err
}

func (d *driver) Close() error {
	d.recording.Wait()
	err := d.stopCapture(context.Background())
	d.adb.close()
	return err
}

// replay returns arguments in the form of Result.Replay.
func replay(args any) json.RawMessage {
	encoded, _ := json.Marshal(args) // They were decoded from JSON.
	return encoded
}
