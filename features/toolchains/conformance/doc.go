// Package conformance takes every runner, for real, through the same cases.
//
// A runner joins with one file, TOOLCHAIN/testdata/conformance/RUNNER.txtar. Its
// files are a small project whose checks pass. Those under @CASE/ are laid over
// it for one case, after which `proofmark verify` must give that case's badge.
// A badge that rests on a whole folder, and not on observed reach, fails the case.
// To run one sample:
//
//	go test -tags e2e ./features/toolchains/conformance -run Conformance/RUNNER
//
// The text above the files may hold these lines, and any other is a comment:
//
//	path DIR            puts a folder on the PATH; $TOOLS is the folder of installed tools
//	env NAME=VALUE      sets a variable; $TOOLS and $REAL_HOME are expanded
//	setup LINE          runs a shell line once, before the project is committed
//	teardown LINE       runs a shell line after the last case, as to stop a daemon
//	idles WHY           runs the sample beside all the others, because it mostly waits
//	do CASE LINE        runs a shell line after the case's files are written
//	undo CASE LINE      undoes what that did to ignored files
//	says CASE TEXT      requires the text in the receipt's reason
//	cannot CASE WHY     excuses a case that has no meaning for the runner
//	agent CASE          requires Verified too when the tests run only in the agent's shell
//	counted CASE        lets an observed pass come before the agent's run, to compare the counts with
//
// A case with "exit" in its name is also tried in the agent's shell, as CASE-by-agent, and must not be Verified.
// Every runner has the cases that the function required lists in conformance_test.go, or excuses
// them. It may add others, whose names start with verified-, unverified- or failed-.
//
// The cases do not try picking tests, for which there is FailedTestsRunByThemselves, nor weakened
// tests, nor the finding of functions.
package conformance
