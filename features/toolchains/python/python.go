// Package python is the toolchain of Python projects.
package python

import (
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/discover"
	"proofmark/features/toolchains/shell"
)

// Toolchain returns the toolchain.
func Toolchain() toolchains.Toolchain {
	return toolchains.Toolchain{
		Language:   describeLanguage(),
		Ecosystems: []discover.Ecosystem{python()},
		Dialect:    dialect(),
		Runners:    runners(),
		Trials:     trials(),
		Prepare:    prepare,
		Observe:    observe,
		Expect:     expect,
		Measures:   measures,
		Doubt:      doubt,
		Problem:    problem,
		Only:       only,
	}
}

func runners() []toolchains.Runner {
	// These files decide which packages are installed, so they are settings of every program that
	// imports or type-checks the project's code.
	installed := func(own ...string) []string {
		return append(own, "pyproject.toml", "setup.{py,cfg}", "*requirements*.{txt,in}", "constraints*.txt",
			"{uv,poetry,pdm}.{lock,toml}", "Pipfile", "Pipfile.lock", "pylock*.toml", ".python-version")
	}
	return []toolchains.Runner{
		{
			Names: []string{"python", "python3"}, Interpreter: true, Observed: true,
			Settings: installed(), Install: "install Python 3",
			// Many systems have Python only as python3, and scripts expect an environment.
			Installs: map[string]string{"python": "activate the project's virtual environment, or install Python 3"},
		},
		{
			Names: []string{"pytest", "py.test"}, Task: toolchains.Optional(".", "./"), Install: pip("pytest"),
			Plain: pytestPlain, Valued: pytestValued, Observed: true,
			Settings: installed("{,.}pytest.{ini,toml}", "tox.ini"),
		},
		{
			Names: []string{"unittest"}, Task: toolchains.Optional("discover"), Plain: "-v --verbose -q -b -f",
			Observed: true, Settings: installed(),
		},
		{
			Names:    []string{"django", "django-admin", "manage.py"},
			Observed: true, Settings: installed(), Install: pip("django"),
		},
		{
			Names: []string{"mypy"}, Plain: looks, TestsOrCompiles: true,
			Observed: true, Settings: installed("{,.}mypy.ini"), Install: pip("mypy"),
		},
		{
			Names: []string{"pyright"}, Plain: looks,
			Observed: true, Settings: installed("pyrightconfig.json"), Install: pip("pyright"),
		},
		{Names: []string{"flake8"}, Plain: looks, Settings: []string{".flake8"}, Install: pip("flake8")},
		{
			Names: []string{"ruff"}, Task: ruffTask, Plain: looks,
			Settings: []string{"{,.}ruff.toml"}, Install: pip("ruff"),
		},
		{Names: []string{"pylint"}, Settings: []string{"{,.}pylintrc"}, Install: pip("pylint")},
		{Names: []string{"isort"}, Settings: []string{".isort.cfg"}, Install: pip("isort")},
		// These list no Settings, or a pass of `uv run ruff` would prove a change to the lock file.
		{Names: []string{"poetry"}, Install: pip("poetry")},
		{Names: []string{"uv"}, Install: pip("uv")},
	}
}

const (
	pytestPlain  = "-v -vv -vvv --verbose -q --quiet -x -s -xvs -xv -vs -sv -xq -ra -rA --no-header --disable-warnings"
	pytestValued = "--tb --color --maxfail --durations -n"
)

// looks lists the flags that change only how output looks.
const looks = "--no-color --pretty --verbose"

func pip(name string) string { return "run `python -m pip install " + name + "`" }

func ruffTask(args []string) (task string, rest []string) {
	task, rest = toolchains.FirstWordTask(args)
	_, rest = toolchains.Optional(".")(rest)
	return task, rest
}

// launcher returns how many words at the start of a command only launch another program, as `python -m` and
// `uv run` do.
func launcher(program string, args []string) int {
	if args[0] == "-m" && strings.TrimRight(program, "0123456789.") == "python" {
		return 2
	}
	return shell.LaunchedBy("uv run", "poetry run", "pipenv run", "pdm run", "py -m")(program, args)
}
