package snapshot

// WatchReadErrors returns a function that reports whether git or the disk has failed to read an
// object since this call. Much code reads a tree as an fs.FS and treats an unreadable file as
// absent. Checking afterwards keeps such a failure from passing for "empty" or "unchanged". A
// missing object does not count as a failure.
func (r *Repo) WatchReadErrors() (failure func() error) {
	before := r.objects.lastFailure.Load()
	return func() error {
		if last := r.objects.lastFailure.Load(); last != before {
			return *last
		}
		return nil
	}
}
