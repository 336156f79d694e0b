package protocol

// Report is a receipt with all that a page about it shows.
type Report struct {
	Receipt Receipt
	Diffs   []FileDiff
	// Replays are the runs of the receipt's scenarios.
	Replays []Run
	// Frames holds the pictures of the recordings, as JPEG, by Evidence.Frame.
	Frames map[string][]byte
	// FramesLeftOut and DiffsLeftOut count what was over a limit.
	FramesLeftOut, DiffsLeftOut int
	// Hide takes the known secrets out of a text.
	Hide func(string) string
}
