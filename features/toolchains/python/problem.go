package python

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/output"
	"proofmark/protocol"
)

func problem(p toolchains.Place, _ protocol.Check, missing output.Missing) string {
	if missing.Kind == output.MissingProgram {
		return ""
	}
	return pythonProblem(p, missing.Name)
}

// pythonProblem says how to install a missing module, if the project declares it as a dependency. Otherwise
// it returns "", and the failed import counts as a fault in the code.
func pythonProblem(p toolchains.Place, module string) string {
	if strings.Contains(module, ".") {
		return "" // Its package was found.
	}
	name := strings.ReplaceAll(regexp.QuoteMeta(distribution(module)), "_", "[-_.]")
	// A requirement starts a line or a quoted string.
	declares := regexp.MustCompile(
		`(?im)(?:^\s*|["'])(?:py|python-)?` + name + `(?:-binary|-python)?\s*(?:$|["'\[<>=!~;@#])`)
	// The project's own modules are no dependency. They need installing only if they lie under src.
	own := regexp.MustCompile(
		`(?m)^\s*(?:name|version|packages|py.modules|module|source|include|known.first.party)\s*=.*`)
	for _, dir := range p.Folders() {
		entries, _ := os.ReadDir(filepath.Join(p.Root, dir))
		for _, entry := range entries {
			file, install := entry.Name(), "python -m pip install -e ."
			if strings.Contains(file, "requirements") && strings.HasSuffix(file, ".txt") {
				install = "python -m pip install -r " + file
			} else if file != "pyproject.toml" && file != "setup.cfg" && file != "setup.py" && file != "Pipfile" {
				continue
			}
			if declares.MatchString(own.ReplaceAllString(p.Read(dir, file), "")) ||
				file == "pyproject.toml" && p.Has(dir, "src", module, "__init__.py") {
				return module + " is not installed: " + p.FirstStep("run `"+install+"`"+toolchains.In(dir),
					[2]string{"uv.lock", "uv sync"}, [2]string{"poetry.lock", "poetry install"},
					[2]string{"Pipfile", "pipenv install --dev"})
			}
		}
	}
	return ""
}

// distribution names the package that provides a module, where the two differ
// by more than a "py" or "python".
func distribution(module string) string {
	switch module {
	case "PIL":
		return "pillow"
	case "bs4":
		return "beautifulsoup4"
	case "cv2":
		return "opencv"
	case "sklearn":
		return "scikit_learn"
	case "attr":
		return "attrs"
	case "rest_framework":
		return "djangorestframework"
	}
	return module
}
