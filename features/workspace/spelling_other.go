//go:build !darwin

package workspace

// storedSpelling has nothing to do: Linux knows one spelling, and on Windows following links gives the disk's.
func storedSpelling(dir string) string { return dir }
