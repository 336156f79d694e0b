// Package python is the toolchain of Python projects.
package python

import (
	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
)

// Toolchain returns the toolchain.
func Toolchain() toolchains.Toolchain {
	return toolchains.Toolchain{
		Name:       "python",
		Ecosystems: []discover.Ecosystem{python()},
		Dialect:    dialect(),
		Runners:    runners(),
		Prepare:    prepare,
		Observe:    observe,
		Measures:   measures,
		Doubt:      doubt,
		Problem:    problem,
	}
}

func runners() []toolchains.Runner {
	return []toolchains.Runner{
		{Names: []string{"python", "python3"}, Interpreter: true, Install: "install Python 3"},
		{
			Names: []string{"pytest", "py.test"}, Task: toolchains.Optional(".", "./"), Install: pip("pytest"),
			Plain:  "-v -vv -vvv --verbose -q --quiet -x -s -xvs -xv -vs -sv -xq -ra -rA --no-header --disable-warnings",
			Valued: "--tb --color --maxfail --durations -n",
		},
		{Names: []string{"unittest"}, Task: toolchains.Optional("discover"), Plain: "-v --verbose -q -b -f"},
		{Names: []string{"mypy"}, Plain: looks, Install: pip("mypy")},
		{Names: []string{"pyright"}, Plain: looks, Install: pip("pyright")},
		{Names: []string{"flake8"}, Plain: looks, Install: pip("flake8")},
		{Names: []string{"ruff"}, Task: ruffTask, Plain: looks, Install: pip("ruff")},
		{Names: []string{"tox"}, Install: pip("tox")},
		{Names: []string{"poetry"}, Install: pip("poetry")},
		{Names: []string{"uv"}, Install: pip("uv")},
	}
}

// looks lists the flags that change only how output looks.
const looks = "--no-color --pretty --verbose"

func pip(name string) string { return "run `python -m pip install " + name + "`" }

func ruffTask(args []string) (task string, rest []string) {
	task, rest = toolchains.FirstWordTask(args)
	_, rest = toolchains.Optional(".")(rest)
	return task, rest
}
