package checks

import (
	"encoding/json"
	"maps"
	"slices"
)

// storedEntry is a cacheEntry as it is written to disk, with each check's DependsOn as a set of bits. As
// lists of names, they would grow with the square of the number of sub-projects, and every hook reads them.
type storedEntry struct {
	cacheEntry
	// Folders are all that any check depends on. Needs has, for each check, a bit for each of them.
	Folders []string `json:"folders,omitempty"`
	Needs   [][]byte `json:"needs"`
}

func (m *cacheEntry) encode() ([]byte, error) {
	place := map[string]int{}
	for i := range m.Checks {
		for _, dir := range m.Checks[i].DependsOn {
			place[dir] = 0
		}
	}
	stored := storedEntry{
		cacheEntry: *m, Folders: slices.Sorted(maps.Keys(place)), Needs: make([][]byte, len(m.Checks)),
	}
	for i, dir := range stored.Folders {
		place[dir] = i
	}
	stored.Checks = slices.Clone(m.Checks)
	for i := range stored.Checks {
		stored.Checks[i].DependsOn, stored.Needs[i] = nil, make([]byte, (len(place)+7)/8)
		for _, dir := range m.Checks[i].DependsOn {
			stored.Needs[i][place[dir]/8] |= 1 << (place[dir] % 8)
		}
	}
	return json.Marshal(stored)
}

// decodeEntry returns nil for a line that is damaged, or of another format.
func decodeEntry(line []byte) *cacheEntry {
	var stored storedEntry
	if json.Unmarshal(line, &stored) != nil || len(stored.Needs) != len(stored.Checks) {
		return nil
	}
	var dirs []string
	for i, bits := range stored.Needs {
		if len(bits) != (len(stored.Folders)+7)/8 {
			return nil
		}
		dirs = dirs[:0]
		for j, dir := range stored.Folders {
			if bits[j/8]&(1<<(j%8)) != 0 {
				dirs = append(dirs, dir)
			}
		}
		stored.Checks[i].DependsOn = append([]string(nil), dirs...)
	}
	return &stored.cacheEntry
}
