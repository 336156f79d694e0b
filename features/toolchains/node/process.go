package node

import (
	"bufio"
	"encoding/json"
	"io"
	"os"

	"proofmark/features/toolchains"
	"proofmark/protocol"
)

// maxEvent bounds a line of a journal.
const maxEvent = 1 << 20

// process is what the observer saw of one Node process and its threads.
type process struct {
	// main is its script. testFile says that node:test started it, or one of its ancestors.
	main     string
	testFile bool
	// files lists the files of each kind of event. Those of "runner" are names.
	files   map[string][]string
	results []protocol.TestResult
	// unfinished counts the runs of tests that began and did not end.
	unfinished int
	began      bool
	// quit says that it called process.exit(0), and quitter from which of the workspace's files.
	quit    bool
	quitter string
	// unreported says that Bun or Deno ended without its report.
	damaged, unreported bool
}

func readProcesses(dir string) []process {
	var processes []process
	for _, name := range toolchains.FilesEndingIn(dir, ".journal") {
		p := process{damaged: true}
		if in, err := os.Open(name); err == nil {
			p = readProcess(in)
			in.Close()
		}
		processes = append(processes, p)
	}
	return processes
}

// readProcess reads the journal that observer/journal.cjs writes.
func readProcess(in io.Reader) process {
	p := process{files: map[string][]string{}}
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxEvent)
	for lines.Scan() {
		var event struct {
			Kind, File, Name string
			Status           protocol.TestStatus
			Code             int
			Called, TestFile bool
		}
		if json.Unmarshal(lines.Bytes(), &event) != nil {
			return process{damaged: true}
		}
		switch event.Kind {
		case "start":
			p.main, p.testFile = event.File, event.TestFile
		case "exit":
			p.quit, p.quitter = event.Called && event.Code == 0, event.File
		case "begin":
			p.unfinished, p.began = p.unfinished+1, true
		case "end":
			p.unfinished--
		case "test":
			p.results = append(p.results, protocol.TestResult{Path: event.File, Name: event.Name, Status: event.Status})
		default:
			p.files[event.Kind] = append(p.files[event.Kind], event.File)
		}
	}
	if lines.Err() != nil {
		return process{damaged: true}
	}
	return p
}
