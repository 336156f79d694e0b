//go:build unix && !linux && !darwin

package process

import "os"

// Without a process table, a tree is its process group.

func processTable() []entry    { return nil }
func lookUp(int) (entry, bool) { return entry{}, false }
func marked(int, string) bool  { return false }
func commandLine(int) string   { return "" }

func ownProgram() (string, error) { return os.Executable() }
