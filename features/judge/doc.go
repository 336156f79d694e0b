// Package judge holds Proofmark's rules: which files need proof, which check covers them, what is
// fresh, who made each change, the flags, the badge and the gate. Every function is pure: no files,
// no processes, no clock.
//
// Start with [Assess], which turns [Facts] into a receipt and a list of gaps, and [Next], which
// turns gaps into the gate's next step. Findings are returned as [protocol.Reason] values;
// [Wording] turns them into sentences. In doubt a badge is Unverified, with a reason that says what
// to do.
//
// The comments use these terms:
//   - A turn is one prompt and the agent's work on it. The "turn's files" are the snapshot on which
//     it is judged. A tree or fingerprint is a snapshot's id. A turn's "own" changes are those that
//     its agent made. The working tree is judged as a turn with no session.
//   - A check is a command such as `go test ./...`, and a run is one execution of it. An attempt is
//     a run in the agent's shell that proves nothing, because it was piped or partial.
//   - An auto check is one that the gate runs by itself. A required check must pass in enforce mode. A
//     conclusive check is a required one whose pass also stands in for a cycle. An advisory check
//     never sends the agent back. A recipe is a check that wraps another, as `make test` may.
//   - Evidence is fresh if no file that matters differs between its snapshot and the turn's files.
//     Otherwise it is stale.
//   - A check covers the files whose change selects it. A run reaches the files that it compiled,
//     loaded or opened. A changed file is proven by a fresh pass that reached it.
//   - Reach has a basis. It is observed if an observer inside the run listed the files. Otherwise it
//     is declared, or "by folder": the pass is taken to prove the files that its check covers. A
//     run with no basis had no observer, as in the agent's shell.
//   - A by-product is an untracked file that a run wrote, such as a coverage report.
//   - A cycle is the agent trying its change on one platform, such as a browser, through a driver's
//     tool calls. It is due when a changed file matches the platform's patterns. The agent ends it
//     with a verdict. A scenario is a saved cycle that can be replayed as a check.
//   - A trial is a run on a scratch copy of another snapshot. A baseline is a trial on the code
//     from before the changes. It tells a failure's age: new, or already failing.
//   - A gap is one thing that is missing for Verified. The gate acts on gaps when the agent stops,
//     by running checks or by sending the agent back to work.
//   - The background is the process that goes on running checks and trials after the agent stops.
package judge
