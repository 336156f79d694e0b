package config

import (
	"maps"
	"os"
	"strings"

	"proofmark/protocol"
)

// AllSecrets returns, by placeholder, the secrets that the settings use and those
// that they could: the other parameters, in files and in the environment. It is
// of use even for the defaults that come with an error.
func AllSecrets(settings protocol.Settings) map[string]string {
	all := map[string]string{}
	add := func(p placeholder, value string) {
		// An address that no check uses is a secret only if it holds a login.
		plainAddress := strings.HasPrefix(value, "http") && !strings.ContainsAny(value, "@?") &&
			strings.Contains(p.name, "url")
		if p.isSecret() && len(value) >= minSecretBytes && !plainAddress {
			all["${"+p.kind+":"+p.name+"}"] = value
		}
	}
	for name, value := range settings.Params {
		add(placeholder{kind: "param", name: strings.ToLower(name)}, value)
	}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if words := strings.SplitN(strings.ToLower(name), "_", 3); len(words) == 3 &&
			(words[0] == "proofmark" || words[0] == "ironbee") && (words[1] == "param" || words[1] == "env") {
			add(placeholder{kind: words[1], name: words[2]}, value)
		}
	}
	// A secret that is in use goes by the name that the user wrote.
	for _, used := range settings.Secrets {
		maps.DeleteFunc(all, func(_, value string) bool { return value == used })
	}
	maps.Copy(all, settings.Secrets)
	return all
}
