package dart

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"proofmark/features/toolchains"
)

// addAnalyzed adds the files that `dart analyze` looked at. The command does not list them, so the
// analysis server behind it is given the same folders. It answers from the cache that the command filled.
func addAnalyzed(ctx context.Context, r *toolchains.Record, s sdk) {
	var roots []string
	for _, arg := range s.Words[2:] {
		if !strings.HasPrefix(arg, "-") {
			roots = append(roots, s.Abs(arg))
		}
	}
	if len(roots) == 0 {
		roots = []string{s.Dir}
	}
	files, err := s.analyzed(ctx, roots)
	if err != nil {
		r.Missing = "Dart's analysis server did not list its files (" + err.Error() + "): give the check `paths`"
	}
	for _, file := range files {
		// Of other files, such as Android's manifest, it checks too little to prove them.
		if strings.HasSuffix(file, ".dart") || strings.HasSuffix(file, "analysis_options.yaml") {
			r.Loaded = append(r.Loaded, file)
		}
	}
	r.Idle = append(r.Idle, testFiles(files)...)
}

func (s sdk) analyzed(ctx context.Context, roots []string) ([]string, error) {
	cmd, err := s.command(ctx, "language-server", "--protocol=analyzer", "--client-id=proofmark")
	if err != nil {
		return nil, err
	}
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	// A server that has gone shows as the end of its output.
	send := func(method string, params map[string][]string) {
		_ = json.NewEncoder(in).Encode(map[string]any{"id": method, "method": method, "params": params})
	}
	send("server.setSubscriptions", map[string][]string{"subscriptions": {"STATUS"}})
	send("analysis.setAnalysisRoots", map[string][]string{"included": roots, "excluded": {}})
	files, err := readAnalysis(out)
	send("server.shutdown", map[string][]string{})
	in.Close()
	_, _ = io.Copy(io.Discard, out)
	_ = cmd.Wait() // Its answer is whole, or else err says so.
	return files, err
}

// readAnalysis lists the files whose errors, if only none, a server reports until it is idle.
// A file that the project's settings exclude gets no report, even if another imports it.
func readAnalysis(server io.Reader) (files []string, err error) {
	for decoder, busy := json.NewDecoder(server), false; ; {
		var message struct {
			Event  string
			Error  *struct{ Message string }
			Params struct {
				File     string
				Analysis *struct{ IsAnalyzing bool }
			}
		}
		if err := decoder.Decode(&message); err != nil {
			return nil, err
		}
		switch status := message.Params.Analysis; {
		case message.Error != nil:
			return nil, errors.New(message.Error.Message)
		case message.Event == "analysis.errors":
			files = append(files, message.Params.File)
		case status != nil && busy && !status.IsAnalyzing:
			return files, nil
		case status != nil:
			busy = status.IsAnalyzing
		}
	}
}
