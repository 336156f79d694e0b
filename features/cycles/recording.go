package cycles

import (
	"os"
	"path/filepath"
	"slices"

	"proofmark/protocol"
)

// maxRecording bounds the pictures of one report, in bytes.
const maxRecording = 6 << 20

// Frames reads the steps' pictures from the drivers' folder, and from nowhere else. Where they are over
// the limit, those of failed steps go first and then the latest; leftOut counts the rest.
func Frames(dir string, steps []protocol.Evidence) (frames map[string][]byte, leftOut int) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, 0 // No driver has run.
	}
	defer root.Close()
	steps = slices.Clone(steps)
	slices.SortStableFunc(steps, func(a, b protocol.Evidence) int {
		switch {
		case a.OK == b.OK:
			return b.At.Compare(a.At)
		case a.OK:
			return 1
		}
		return -1
	})
	frames, room := map[string][]byte{}, int64(maxRecording)
	for _, step := range steps {
		// A picture is missing if the next call came first, or once it has been pruned.
		info, err := root.Stat(filepath.Base(step.Frame))
		if err != nil || !info.Mode().IsRegular() || frames[step.Frame] != nil {
			continue
		}
		if info.Size() > room {
			leftOut++
		} else if data, err := root.ReadFile(filepath.Base(step.Frame)); err == nil {
			frames[step.Frame], room = data, room-info.Size()
		}
	}
	return frames, leftOut
}
