package judge

import (
	"slices"
	"strings"

	"proofmark/protocol"
)

// BranchSettings returns the settings by which to judge a branch that changes them. Like a turn, a
// branch cannot lower its own mode or exempt its own files.
func BranchSettings(base, branch protocol.Settings) protocol.Settings {
	if base.Mode != protocol.ModeOff && branch.Mode != protocol.ModeEnforce {
		branch.Mode = base.Mode
	}
	branch.Ignore, branch.IgnoredVerifyPatterns = base.Ignore, base.IgnoredVerifyPatterns
	branch.KnownFailures = base.KnownFailures
	return branch
}

// TurnSettings returns the settings by which a turn is judged. These are the ones from its start,
// so that an agent cannot switch its own gate off. Checks added since can prove files, but are
// never required. A redefined check keeps its old definition unless rerun says that the new one was
// run on the turn's files. The secrets in start must have been filled in.
func TurnSettings(start, live protocol.Settings, rerun func(id string) bool) protocol.Settings {
	settings := start
	settings.Params, settings.Collector, settings.AgentFolders = live.Params, live.Collector, live.AgentFolders
	// Only a person can change trust, so a change applies at once.
	if start.Trusted != live.Trusted {
		settings.Trusted, settings.Withheld = live.Trusted, live.Withheld
		settings.Checks, settings.Apps, settings.Platforms = live.Checks, live.Apps, live.Platforms
		return settings
	}
	settings.Checks = slices.Clone(start.Checks)
	for _, check := range live.Checks {
		i := slices.IndexFunc(settings.Checks, func(c protocol.Check) bool { return c.ID == check.ID })
		redefined := rerun != nil && rerun(check.ID)
		switch {
		case i >= 0 && redefined:
			settings.Checks[i] = check
		case i < 0 && (redefined || strings.HasPrefix(check.ID, "custom:")):
			check.Required = false
			settings.Checks = append(settings.Checks, check)
		}
	}
	return settings
}

// ModeLost returns a reason if the mode has dropped from auto or enforce because a settings file
// has gone, as after `git clean`.
func ModeLost(was, is protocol.Mode, filesBefore, files []string) protocol.Reason {
	i := slices.IndexFunc(filesBefore, func(file string) bool { return !slices.Contains(files, file) })
	replaced := slices.ContainsFunc(files, func(file string) bool { return !slices.Contains(filesBefore, file) })
	if i < 0 || replaced || !Gated(was) || is == was || is == protocol.ModeEnforce {
		return protocol.Reason{}
	}
	return protocol.Reason{
		Code: protocol.ReasonSettingsGone, Path: filesBefore[i], Names: []string{string(was)}, Detail: string(is),
	}
}
