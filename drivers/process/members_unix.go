//go:build unix

package process

import (
	"slices"
	"strings"
)

// members picks the tree's running processes from the table. Whatever the table
// says, these are never among them: process 1, self and its ancestors, a
// process older than the root, and a shared daemon with all that it started.
func (g *group) members(
	table []entry, self int, marked func(pid int, mark string) bool, shared func(pid int) bool,
) []entry {
	parents, children := map[int]int{}, map[int][]entry{}
	// A process id is reused only after its group and session have emptied.
	rootIsOurs := g.root.pid > 1
	for _, e := range table {
		parents[e.pid], children[e.parent] = e.parent, append(children[e.parent], e)
		rootIsOurs = rootIsOurs && (e.pid != g.root.pid || e.started == g.root.started)
	}
	inSession := func(e entry) bool { return rootIsOurs && (e.group == g.root.pid || e.session == g.root.pid) }

	// seen starts with those that are spared.
	seen := map[int]bool{0: true, 1: true}
	for pid := self; !seen[pid]; pid = parents[pid] {
		seen[pid] = true
	}
	var found []entry
	var add func(entry)
	add = func(e entry) {
		if seen[e.pid] || e.zombie || e.started < g.root.started {
			return
		}
		seen[e.pid], found = true, append(found, e)
		for _, child := range children[e.pid] {
			add(child)
		}
	}
	for _, e := range table {
		if e.started < g.root.started || seen[e.pid] {
			continue
		}
		if started, known := g.known[e.pid]; inSession(e) || known && started == e.started || marked(e.pid, g.mark) {
			add(e)
		}
	}

	// A daemon is one that has left the tree's session. Its sessions hold its orphans.
	daemons, daemonSessions := map[int]bool{}, map[int]bool{}
	var spare func(entry)
	spare = func(e entry) {
		if !daemons[e.pid] && !inSession(e) {
			daemons[e.pid], daemonSessions[e.session] = true, true
			for _, child := range children[e.pid] {
				spare(child)
			}
		}
	}
	for _, e := range found {
		if !inSession(e) && shared(e.pid) {
			spare(e)
		}
	}
	found = slices.DeleteFunc(found, func(e entry) bool { return !inSession(e) && daemonSessions[e.session] })
	for _, e := range found {
		g.known[e.pid] = e.started
	}
	return found
}

func isSharedDaemon(pid int) bool { return namesSharedDaemon(commandLine(pid)) }

// namesSharedDaemon recognises a server that its first client starts, and that
// later clients, a person's among them, go on to use. The line is the process's
// name and its arguments, each ended by a NUL.
func namesSharedDaemon(line string) bool {
	words := strings.Split(line, "\x00")
	switch words[0] {
	case "tmux: server", "tmux", "sccache", "watchman", "gpg-agent":
		return true
	case "adb":
		return slices.Contains(words, "fork-server")
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return word == "org.gradle.launcher.daemon.bootstrap.GradleDaemon" ||
			word == "org.jetbrains.kotlin.daemon.KotlinCompileDaemon"
	})
}
