package secrets

import (
	"maps"
	"strings"
	"sync"
)

// Known remembers every secret that a process has met, so that one stays hidden
// when the settings change or break during a run. The zero value is empty, and
// it is safe for concurrent use.
type Known struct {
	mu  sync.Mutex
	all map[string]string
}

// Add takes placeholders with their values.
func (k *Known) Add(secrets map[string]string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.all == nil {
		k.all = map[string]string{}
	}
	for name, value := range secrets {
		// The new value takes the name, and each older one gets another " before" added to its
		// name.
		for newest := value; ; name = strings.TrimSuffix(name, "}") + " before}" {
			older := k.all[name]
			if k.all[name] = value; older == "" || older == newest {
				break
			}
			value = older
		}
	}
}

// All returns the secrets by placeholder.
func (k *Known) All() map[string]string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return maps.Clone(k.all)
}
