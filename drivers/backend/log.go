package backend

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
)

// logName keeps a read of a source file, or of .env, from passing for a read of a log.
var logName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(
		`(?i)(\.log([.-][\d.-]+)?|[/_-]logs?(\.txt|\.json)?|\.(out|err|jsonl|ndjson)|/logs?/([^.]+/)?[^/.]+(\.txt` +
			`|\.json)?)$`)
})

// logPlace is how far a log has been read.
type logPlace struct {
	file   os.FileInfo
	offset int64
	tail   []byte // the bytes before offset; if they change, the log was written anew
}

type logArgs struct {
	Path   string          `json:"path,omitempty"`
	App    string          `json:"app,omitempty"`
	Grep   string          `json:"grep,omitempty" jsonschema:"regex"`
	Lines  int             `json:"lines,omitempty" jsonschema:"last ones to return; default 50"`
	All    bool            `json:"all,omitempty" jsonschema:"also those read before"`
	Expect textExpectation `json:"expect,omitzero"`
	toolset.Timeout
}

func (d *driver) log(ctx context.Context, a logArgs) (result drivers.Result, err error) {
	grep, err := regexp.Compile(a.Grep)
	if err != nil {
		return result, fmt.Errorf("grep is not valid RE2: %w", err)
	}
	file, name, err := d.logFile(ctx, a)
	if err != nil {
		return result, err
	}
	ctx, cancel, err := a.Bound(ctx)
	if err != nil {
		return result, err
	}
	defer cancel()

	from := d.logs[file]
	if a.All {
		from = logPlace{}
	}
	var lines, unmet []string
	var to logPlace
	var text string
	for {
		if text, to, err = readLog(file, from); err != nil {
			return result, fmt.Errorf("cannot read %s: %w", name, err)
		}
		lines = slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool {
			return strings.TrimSpace(line) == "" || !grep.MatchString(line)
		})
		if text = strings.Join(lines, "\n"); strings.Contains(text, a.Expect.Contains) {
			break
		}
		if !toolset.Pause(ctx, 50*time.Millisecond) {
			unmet = append(unmet, context.Cause(ctx).Error())
			break
		}
	}

	result.Text = fmt.Sprintf("%s has %s", name, toolset.Count(len(lines), "new line"))
	if shown := cmp.Or(max(a.Lines, 0), 50); len(lines) > shown {
		result.Text += fmt.Sprintf("; these are the last %d (lines sets how many)", shown)
		lines = lines[len(lines)-shown:]
	}
	if len(lines) == 0 {
		result.Text += ", which is no evidence; make a request first, or set all"
	} else {
		result.Text += "\n" + strings.Join(lines, "\n")
		result.Shows, result.Expectation = []string{showsLog}, a.Expect.given()
	}
	// A failed expectation leaves the lines for the next try.
	if unmet = append(a.Expect.unmet(text), unmet...); len(unmet) == 0 {
		d.logs[file] = to
	}
	return conclude(result, unmet)
}

func (d *driver) logFile(ctx context.Context, a logArgs) (file, name string, err error) {
	if a.Path == "" {
		app, err := d.app(ctx, a.App)
		if err != nil {
			return "", "", fmt.Errorf("without a path, the log is an app's: %w", err)
		}
		return app.Log, "the output of " + app.Name, nil
	}
	if file, err = toolset.Inside(d.host.Root, a.Path); err != nil {
		return "", "", err
	}
	root, _ := toolset.Inside(d.host.Root, ".")
	if !logName().MatchString(filepath.ToSlash(strings.TrimPrefix(file, root))) {
		return "", "",
			fmt.Errorf("%s is not named like a log; give a .log, .out, .err, .jsonl or .ndjson file, "+
				"or a text file in a log or logs folder", a.Path)
	}
	return file, a.Path, nil
}

// readLog returns what follows a place, or the last maxAnswer bytes of that.
func readLog(path string, from logPlace) (string, logPlace, error) {
	// Opening a pipe would wait for a writer.
	info, err := os.Stat(path)
	if err != nil {
		return "", from, err
	} else if !info.Mode().IsRegular() {
		return "", from, errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return "", from, err
	}
	defer file.Close()
	before := func(offset, n int64) ([]byte, error) {
		n = min(n, offset)
		return io.ReadAll(io.NewSectionReader(file, offset-n, n))
	}

	const tailSize = 256
	if tail, _ := before(from.offset, tailSize); from.file == nil || !os.SameFile(from.file, info) ||
		!bytes.Equal(tail, from.tail) {
		from.offset = 0
	}
	text, err := before(info.Size(), min(max(0, info.Size()-from.offset), maxAnswer))
	if err != nil {
		return "", from, err
	}
	tail, err := before(info.Size(), tailSize)
	return string(text), logPlace{info, info.Size(), tail}, err
}
