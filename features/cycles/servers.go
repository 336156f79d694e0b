package cycles

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"proofmark/features/apps"
	"proofmark/features/judge"
	"proofmark/protocol"
)

// serverProblem says why a server's answers do not count as evidence. The zero value means that
// they count.
type serverProblem struct {
	why, cure string
	// old marks a server of the workspace that was not restarted.
	old bool
}

// checkServer looks at which server answered a call. If it is one of the apps, the call gets that
// app's snapshot. If it is not running the workspace's current code, the call does not count.
func (l *Lease) checkServer(ctx context.Context, setup Setup, made *CallResult) {
	result := &made.Result
	if result.Server == "" {
		return
	}
	var unknown []string
	for _, app := range apps.Mentioned(setup.Settings.Apps, apps.Address(result.Server)) {
		// A link or a redirect may have led there, with no restart.
		if running, up := setup.up(app); up {
			made.appDate, made.Evidence.App = running.Fingerprint, app.Name
		}
		// The app may pass the call on to the apps that it depends on, so they count too.
		needed, _ := apps.WithDependencies(setup.Settings, app) // Starting it has reported any fault.
		for _, other := range needed {
			if _, up := setup.up(other); !up && other.Name != app.Name && other.Ready != "" {
				unknown = append(unknown, other.Ready)
			}
		}
	}
	if made.Evidence.App == "" {
		unknown = append(unknown, result.Server)
	}
	// A page keeps the code of the server that sent it, even after that server restarts.
	known := false
	if made.doubt, known = l.serverProblems[result.Subject]; !known {
		for _, link := range unknown {
			made.doubt = cmp.Or(made.doubt, l.problemWith(ctx, setup, link))
		}
	}
	if result.Subject != "" {
		l.serverProblems[result.Subject] = made.doubt
	}
	if made.doubt.why == "" {
		return
	}
	note := judge.NoEvidence + made.doubt.why + "\n" + made.doubt.cure
	if made.Err != nil {
		made.Err = fmt.Errorf("%w\n%s", made.Err, note)
	} else if len(result.Shows) > 0 || result.Expectation {
		result.Text = note + "\n" + result.Text
	}
	result.Shows, result.Expectation, result.Ran = nil, false, nil
}

func (l *Lease) problemWith(ctx context.Context, setup Setup, link string) serverProblem {
	const orList = ", or list it in the setting apps."
	server, name := apps.Serving(ctx, setup.Root, link), "the server at "+apps.Address(link)
	if server.Foreign != "" {
		return serverProblem{
			why:  name + " is not the project's: " + server.Foreign,
			cure: "Start the project's own server from the workspace" + orList,
		}
	}
	if server.Started.IsZero() || setup.ChangedSince == nil {
		return serverProblem{}
	}
	files := setup.ChangedSince(l.platform.Name, server.Started)
	if len(files) == 0 {
		return serverProblem{}
	}
	return serverProblem{
		why: fmt.Sprintf("%s (process %d) started before the last change of %s", name, server.PID,
			strings.Join(files[:min(len(files), 3)], ", ")),
		cure: "Restart it if you started it, or start another on a free port. " +
			"Proofmark starts one that is in the setting apps, once its port is free.",
		old: true,
	}
}

func (s Setup) up(app protocol.App) (apps.Running, bool) {
	if s.Up == nil {
		return apps.Running{}, false
	}
	return s.Up(app)
}

// renewApps restarts the running apps whose code is out of date, since the server that is called
// may call any of them. It skips those that the call asks for itself.
func (c *activeCall) renewApps(ctx context.Context, asked ...protocol.App) error {
	if c.renewed {
		return nil
	}
	c.renewed = true
	for _, app := range c.Settings.Apps {
		if _, up := c.up(app); !up ||
			slices.ContainsFunc(asked, func(a protocol.App) bool { return a.Name == app.Name }) {
			continue
		}
		// An app that fails to restart runs no old code, and the call may not need it.
		if _, err := c.Ensure(ctx, app); err != nil {
			if _, up := c.up(app); up {
				return err
			}
		}
	}
	return nil
}
