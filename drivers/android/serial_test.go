package android

import (
	"slices"
	"testing"
)

func TestASerialMayHoldSpaces(t *testing.T) {
	got := devicesIn(`List of devices attached
adb-R5CT-x1 (2)._adb-tls-connect._tcp device product:a54 model:SM_A546 device:a54 transport_id:3
emulator-5554          offline transport_id:1
0123 no permissions (user in plugdev group) usb:1-1
`)
	want := []device{
		{serial: "adb-R5CT-x1 (2)._adb-tls-connect._tcp", state: "device", model: "SM_A546"},
		{serial: "emulator-5554", state: "offline"},
		{serial: "0123", state: "no permissions"},
	}
	if !slices.Equal(got, want) {
		t.Errorf("%+v", got)
	}
}
