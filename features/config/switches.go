package config

import "proofmark/drivers"

// Switch is a setting that takes one of a few values, and so fits a picker.
type Switch struct {
	Key, Doc string
	Values   []string
}

// Switches lists them in the order of the docs.
func Switches(platforms []drivers.Platform) []Switch {
	var switches []Switch
	for _, s := range declared(nil, platforms) {
		switch {
		case s.key == keyEnable || s.key == keyAuto: // the mode says both
		case s.shape.form == formBoolean:
			switches = append(switches, Switch{s.key, s.doc, []string{"true", "false"}})
		case s.shape.form == formText && s.shape.choices != nil:
			switches = append(switches, Switch{s.key, s.doc, s.shape.choices})
		}
	}
	return switches
}
