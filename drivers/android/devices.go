package android

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
)

// device is a row of `adb devices -l`.
type device struct{ serial, state, model string }

// emulator goes by the serial alone, since asking the device would be touching it.
func (v device) emulator() bool { return strings.HasPrefix(v.serial, "emulator-") }

func (v device) String() string {
	kind := "physical or remote"
	if v.emulator() {
		kind = "emulator"
	}
	return strings.TrimSpace(fmt.Sprintf("%s (%s, %s) %s", v.serial, kind,
		strings.Replace(v.state, "device", "ready", 1), v.model))
}

func (d *driver) list(ctx context.Context) ([]device, error) {
	output, err := d.adb.run(ctx, "devices", "-l")
	if err != nil {
		return nil, err
	}
	return devicesIn(string(output)), nil
}

// isState knows the first word of each state that adb lists.
func isState(word string) bool {
	const states = "device offline unauthorized authorizing connecting no bootloader recovery rescue sideload host " +
		"detached unknown"
	return slices.Contains(strings.Fields(states), word)
}

// devicesIn finds the end of a serial by the state after it, since a wireless one can hold spaces.
func devicesIn(listing string) []device {
	_, rows, _ := strings.Cut(listing, "List of devices attached")
	var all []device
	for row := range strings.Lines(rows) {
		fields := strings.Fields(row)
		if len(fields) < 2 || fields[0] == "*" {
			continue
		}
		state := 1 + max(0, slices.IndexFunc(fields[1:], isState))
		v := device{serial: strings.Join(fields[:state], " "), state: fields[state]}
		if v.state == "no" {
			v.state = "no permissions"
		}
		for _, field := range fields[state+1:] {
			if model, ok := strings.CutPrefix(field, "model:"); ok {
				v.model = model
			}
		}
		all = append(all, v)
	}
	return all
}

// choose picks the named device, else the one in use, else the only one if it is an emulator.
func choose(all []device, named, inUse string) (device, error) {
	at := slices.IndexFunc(all, func(v device) bool { return v.serial == cmp.Or(named, inUse) })
	candidates := slices.DeleteFunc(slices.Clone(all), func(v device) bool { return v.state != "device" })
	if len(candidates) == 0 {
		candidates = all
	}
	switch {
	case at >= 0:
		candidates = all[at : at+1]
	case named != "":
		return device{}, fmt.Errorf("%s is not attached; connect it, or give another serial to adt_devices%s", named,
			listing(all))
	case len(all) == 0:
		return device{}, errors.New("no device is attached; start an emulator (`emulator -avd NAME`)")
	case len(candidates) > 1:
		return device{}, fmt.Errorf("%d devices are attached; give the serial of one to adt_devices%s", len(candidates),
			listing(candidates))
	case !candidates[0].emulator():
		return device{},
			fmt.Errorf("%s is not an emulator, so it is used only when named; if the user agrees, "+
				"give its serial to adt_devices", candidates[0].serial)
	}
	switch v := candidates[0]; v.state {
	case "device":
		return v, nil
	case "unauthorized":
		return v, fmt.Errorf("%s is unauthorized; accept the USB debugging prompt on its screen", v.serial)
	default:
		return v, fmt.Errorf("%s is not ready (%s); restart it or run `adb reconnect offline`, then try again",
			v.serial, v.state)
	}
}

func listing(all []device) (text string) {
	for _, v := range all {
		text += "\n" + v.String()
	}
	return text
}

// attach settles which device the call uses, and checks that it is ready.
func (d *driver) attach(ctx context.Context, serial string) error {
	all, err := d.list(ctx)
	if err != nil {
		return drivers.Obstructed(err)
	}
	v, err := choose(all, cmp.Or(serial, d.named, os.Getenv("ANDROID_SERIAL")), d.serial)
	if err != nil {
		return drivers.Obstructed(err)
	}
	d.named = cmp.Or(serial, d.named)
	if v.serial == d.serial {
		return nil
	}
	// If the old device is gone, it has restored its own proxy setting.
	_ = d.stopCapture(ctx)
	d.serial, d.app, d.refs = v.serial, nil, nil
	_, err = d.repairProxy(ctx)
	return err
}

// do runs an adb command on the device in use.
func (d *driver) do(ctx context.Context, args ...string) ([]byte, error) {
	output, err := d.adb.run(ctx, append([]string{"-s", d.serial}, args...)...)
	if err != nil && ctx.Err() == nil {
		// adb reports a disconnected device in many ways, or not at all, so ask for the list.
		if all, listErr := d.list(ctx); listErr == nil {
			if _, gone := choose(all, d.serial, ""); gone != nil {
				return nil, drivers.Obstructed(gone)
			}
		}
	}
	return output, err
}

// shell runs a line, made with the function line, in the device's shell.
func (d *driver) shell(ctx context.Context, script string) (string, error) {
	output, err := d.do(ctx, "shell", script)
	return strings.TrimSpace(strings.ReplaceAll(string(output), "\r\n", "\n")), err
}

// on is embedded in the arguments of the tools with which work on a device begins.
type on struct {
	Serial string `json:"serial,omitempty"`
}

func (d *driver) devices(ctx context.Context, a on) (drivers.Result, error) {
	if a.Serial != "" {
		return drivers.Result{Text: "Using " + a.Serial}, d.attach(ctx, a.Serial)
	}
	all, err := d.list(ctx)
	return drivers.Result{Text: toolset.Count(len(all), "device") + listing(all)}, err
}
