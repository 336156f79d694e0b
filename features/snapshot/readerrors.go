package snapshot

// WatchReadErrors returns a function that reports whether git or the disk has failed to
// give an object since. Much code reads a tree as an fs.FS, and takes a file
// that it cannot read for none; a guard around such work keeps a failure from
// passing for "empty" or "unchanged". A missing object is no failure.
func (r *Repo) WatchReadErrors() (failure func() error) {
	before := r.objects.lastFailure.Load()
	return func() error {
		if last := r.objects.lastFailure.Load(); last != before {
			return *last
		}
		return nil
	}
}
