package config

import (
	"runtime"

	"proofmark/drivers"
	"proofmark/protocol"
)

// The keys that take more than an assignment.
const (
	keyMode       = "verification.mode"
	keyEnable     = "verification.enable"
	keyAuto       = "verification.auto"
	keyBackground = "verification.background"
	keyChecks     = "verification.checks"
	keyModel      = "verification.model"
	keyMessage    = "verification.context.message"
	keyApps       = "apps"
	keyParams     = "params"
)

// setting declares one key.
type setting struct {
	key   string
	shape shape
	// standard is the default, or nil for none. standardDoc stands in for it
	// in the docs when it is not the same everywhere.
	standard    any
	standardDoc string
	// guarded settings are withheld from a project that is not trusted.
	guarded bool
	doc     string
	// field points at where the value goes. A platform's keys have none: a key
	// that PlatformSettings has no field for becomes one of its Options.
	field func(*protocol.Settings) any
	// means is the key that another program's setting stands for.
	means string
}

// declared lists every setting, in the order of the docs.
func declared(clients []protocol.Client, platforms []drivers.Platform) []setting {
	type s = protocol.Settings
	return append([]setting{
		{key: keyMode, shape: modeShape(), standard: "assist", doc: "What happens when the agent stops."},
		{key: keyEnable, shape: boolean(), standardDoc: "by mode",
			doc: "A switch on top of the mode: false means monitor."},
		{key: keyAuto, shape: boolean(), standardDoc: "by mode",
			doc: "A switch on top of the mode: true means enforce and false means assist."},
		{key: "verification.strict", shape: boolean(), standard: false, field: func(s *s) any { return &s.Strict },
			doc: "Refuse not-applicable and blocked verdicts."},
		{key: "verification.fix", shape: boolean(), standard: true, field: func(s *s) any { return &s.Fix },
			doc: "Send a fail verdict back to be fixed. With false it ends the turn as a report."},
		{key: "maxRetries", shape: integer(0, 10), standard: 3, field: func(s *s) any { return &s.MaxRetries },
			doc: "How many times the gate may send the agent back in one turn."},
		{
			key: "verification.autoChecks", shape: listOf(text(oneLine)), standard: []any{"test", "typecheck"},
			field: func(s *s) any { return &s.AutoChecks },
			doc:   "The kinds or ids of the checks that run without being named.",
		},
		{key: keyBackground, shape: boolean(), standard: true, field: func(s *s) any { return &s.Background },
			doc: "After a stop, run the missing checks that someone has run whole before."},
		{key: keyChecks, shape: listOf(checkShape()), guarded: true,
			doc: "Checks of your own, and replacements for discovered ones."},
		{
			key: "verification.parallel", shape: integer(1, 64), standard: min(max(runtime.NumCPU()/2, 2), 8),
			standardDoc: "half the cores, 2 to 8", field: func(s *s) any { return &s.Parallel },
			doc: "How many sub-projects are checked at once.",
		},
		{key: "verification.ignore", shape: globs(), field: func(s *s) any { return &s.Ignore },
			doc: "Files that need no proof and never make evidence stale."},
		{
			key: "verification.lineProof", shape: oneOf("off", "show", "require"), standard: "show", field: func(
				s *s,
			) any {
				return &s.LineProof
			}, doc: "Whether to show, or to require, that evidence executed the changed lines.",
		},
		{
			key: "verification.trials", shape: oneOf("off", "tests", "functions"), standard: "tests",
			field: func(s *s) any { return &s.Trials },
			doc: "Which trials run unasked: none, those of failing and changed tests, " +
				"or those of changed functions too.",
		},
		{key: keyKnown, shape: listOf(knownShape()),
			doc: "Failures that a person accepts. A run with no other counts as a pass."},
		{key: keyModel, shape: modelShape(clients), standardDoc: "the session's",
			doc: "The verifier's model: one name, or an object with a name for each client."},
		{key: "ignoredVerifyPatterns", shape: globs(), field: func(s *s) any { return &s.IgnoredVerifyPatterns },
			doc: "Files, besides tests, that start no cycle and bring no guidance."},
		{
			key: "verification.context.enable", shape: boolean(), standard: true, field: func(
				s *s,
			) any {
				return &s.Context.Enable
			}, doc: "Give the agent guidance when it starts to verify.",
		},
		{
			key: "verification.context.source", shape: oneOf("git", "actions"), standard: "git", field: func(
				s *s,
			) any {
				return &s.Context.Source
			}, doc: "Which changes choose the guidance: those that git shows, or the turn's.",
		},
		{
			key: "verification.context.commitDepth", shape: integer(0, 1000), standard: 1, field: func(
				s *s,
			) any {
				return &s.Context.CommitDepth
			}, doc: "How many of the last commits count as changes for guidance.",
		},
		{
			key: "verification.context.maxBytes", shape: integer(0, 1<<20), standard: 65536, field: func(
				s *s,
			) any {
				return &s.Context.MaxBytes
			}, doc: "The most guidance to give. What lies nearest the root is dropped first.",
		},
		{key: keyMessage, shape: text(nil), doc: "An instruction for every cycle: text, or file: and a path."},
		{key: keyParams, shape: tableOf(text(nil)), guarded: true,
			doc: "Values for placeholders and for a scenario's parameters."},
		{key: keyApps, shape: listOf(appShape()), guarded: true, doc: "How to start the project's servers."},
		{key: "ui.receipt", shape: receiptShape(), standard: "quiet", field: func(s *s) any { return &s.Receipt },
			doc: "How much of a turn's receipt the agent's own UI shows."},
		{key: "collector.endpoint", shape: text(endpoint), guarded: true, field: func(s *s) any { return &s.Collector },
			doc: "The OTLP endpoint that receives each turn's trace. An empty string means none."},
	}, platformSettings(platforms)...)
}

// platformSettings declares the keys that every platform has, and then the platforms' own.
func platformSettings(platforms []drivers.Platform) []setting {
	var common, own []setting
	for _, platform := range platforms {
		name := platform.Name
		common = append(common, []setting{
			{key: name + ".enable", shape: boolean(), standard: platform.OnByDefault,
				doc: "Offer the platform's tools and ask for its cycle."},
			{key: name + ".verifyPatterns", shape: globs(), standardDoc: "the platform's own",
				doc: "The files that make the cycle due. An empty list means none."},
			{key: name + ".additionalVerifyPatterns", shape: globs(), doc: "More files that make the cycle due."},
		}...)
		for _, option := range platform.Options {
			takes := text(oneLine)
			if _, isSwitch := option.Default.(bool); isSwitch {
				takes = boolean()
			}
			own = append(own, setting{
				key: name + "." + option.Name, shape: takes, standard: option.Default, standardDoc: option.DefaultDoc,
				guarded: option.NeedsTrust, doc: option.Doc,
			})
		}
	}
	return append(common, own...)
}

func checkShape() shape {
	return record("check",
		field{
			name: "name", shape: text(checkName), required: true,
			doc: "A name with a colon replaces the discovered check of that id. Any other gets the id custom:NAME.",
		},
		field{
			name: "command", shape: text(notBlank), required: true,
			doc: "A shell line, or the program when args is given.",
		},
		field{name: "args", shape: listOf(text(nil)), doc: "The program's arguments. No shell reads them."},
		field{
			name: "kind", shape: kindShape(),
			doc: "Only test, build and typecheck prove a file. The default is custom; " +
				"a replacement such as go:test takes the kind that its name ends in.",
		},
		field{name: "label", shape: text(oneLine), doc: "What lists show. The default is the name."},
		field{
			name: "cwd", shape: text(oneLine),
			doc: "The folder to run in. The default is the workspace; a replacement such as web/npm:test takes the " +
				"folder in its name.",
		},
		field{name: "env", shape: tableOf(text(nil)), doc: "Variables to add to the environment."},
		field{
			name: "timeoutMs", shape: integer(1, maxTimeoutMs),
			doc: "The time limit. The default is 600000, and 120000 in an IronBee file.",
		},
		field{name: "required", shape: boolean(), doc: "In enforce mode, the turn needs a fresh pass of this check."},
		field{name: "conclusive", shape: boolean(), doc: "A pass stands in for the cycles. Implies required."},
		field{name: "paths", shape: globs(), doc: "The only files that the check covers and that make its runs stale."},
		field{name: "coverage", shape: text(oneLine), doc: "The coverage report that the check writes, from its cwd."},
	)
}

func appShape() shape {
	return record("app",
		field{name: "name", shape: text(oneLine), required: true, doc: "What tools and scenarios call the app."},
		field{
			name: "command", shape: text(notBlank), required: true,
			doc: "A shell line, or the program when args is given.",
		},
		field{name: "args", shape: listOf(text(nil)), doc: "The program's arguments. No shell reads them."},
		field{name: "cwd", shape: text(oneLine), doc: "The folder to run in. The default is the workspace."},
		field{name: "env", shape: tableOf(text(nil)), doc: "Variables to add to the environment."},
		field{name: "ready", shape: text(oneLine), doc: "A URL that answers once the app is up."},
		field{name: "dependsOn", shape: listOf(text(notBlank)), doc: "The names of the apps to start before this one."},
		field{
			name: "replay", shape: replayShape(),
			doc: "An env, ready and command for replays alone, which then leave your data alone.",
		},
	)
}

func kindShape() shape {
	kind := oneOf("test", "build", "typecheck", "lint", "format", "custom")
	kind.aliases = map[string]string{"other": "custom"}
	return kind
}

func modeShape() shape {
	mode := oneOf("off", "monitor", "assist", "auto", "enforce")
	mode.aliases = map[string]string{"report": "assist", "strict": "enforce", "monitoring-only": "monitor"}
	return mode
}

func receiptShape() shape { return oneOf("quiet", "compact", "detailed") }

// modelShape takes any client's name if none is given.
func modelShape(clients []protocol.Client) shape {
	model := tableOf(text(oneLine))
	for _, client := range clients {
		model.choices = append(model.choices, client.Name)
	}
	model.orItem = true
	return model
}

const maxTimeoutMs = 24 * 60 * 60 * 1000
