package snapshot

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// idleTimeout is how long git keeps running after its last answer: long enough for a walk over many
// trees, and short enough that git gc can delete packs on any system.
const idleTimeout = 200 * time.Millisecond

// catFile reads the user's objects through one `git cat-file --batch`. git
// leaves when its input closes, so it cannot outlive this process.
type catFile struct {
	root string
	// alternates lists the other objects folders that git is to look in.
	alternates func() []string

	mu      sync.Mutex
	running *batch
}

// batch is one run of git.
type batch struct {
	cmd        *exec.Cmd
	input      io.Writer
	output     *bufio.Reader
	stderr     bytes.Buffer
	alternates []string
	idle       *time.Timer
}

// read returns fs.ErrNotExist if git does not have the object.
func (c *catFile) read(id objectID) (plumbing.ObjectType, []byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	reused := c.running
	kind, data, err := c.ask(id)
	// A submodule may have appeared since git started, or git may have been ended.
	if err != nil && reused != nil && !errors.Is(err, ErrTooLarge) &&
		(c.running == nil || !slices.Equal(reused.alternates, c.alternates())) {
		c.stop()
		kind, data, err = c.ask(id)
	}
	return kind, data, err
}

func (c *catFile) ask(id objectID) (kind plumbing.ObjectType, data []byte, err error) {
	if c.running == nil {
		if err := c.start(); err != nil {
			return kind, nil, err
		}
	}
	b := c.running
	defer b.idle.Reset(idleTimeout)
	if _, err = io.WriteString(b.input, id.String()+"\n"); err == nil {
		kind, data, err = readAnswer(b.output)
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return kind, data, err
	}
	c.stop()
	switch complaint := b.stderr.String(); {
	case errors.Is(err, ErrTooLarge):
		return kind, nil, err
	case strings.Contains(complaint, "promisor"):
		// Some versions of git give up on an object that a partial clone may not fetch.
		return kind, nil, fs.ErrNotExist
	default:
		return kind, nil, &gitError{"cat-file", c.root, b.cmd.ProcessState.ExitCode(), brief(complaint)}
	}
}

// readAnswer reads "id type size\ncontent\n", or "id missing\n".
func readAnswer(output *bufio.Reader) (plumbing.ObjectType, []byte, error) {
	header, err := output.ReadString('\n')
	fields := strings.Fields(header)
	switch {
	case err != nil:
		return plumbing.InvalidObject, nil, err
	case len(fields) == 2 && fields[1] == "missing":
		return plumbing.InvalidObject, nil, fs.ErrNotExist
	case len(fields) != 3:
		return plumbing.InvalidObject, nil, errDamaged
	}
	kind, errKind := plumbing.ParseObjectType(fields[1])
	size, errSize := strconv.ParseUint(fields[2], 10, 64)
	switch {
	case errKind != nil || errSize != nil:
		return kind, nil, errDamaged
	case size > MaxBlobSize:
		return kind, nil, ErrTooLarge
	}
	data := make([]byte, size+1)
	_, err = io.ReadFull(output, data)
	return kind, data[:size], err
}

func (c *catFile) start() error {
	b := &batch{alternates: c.alternates()}
	b.cmd = git{root: c.root, env: []string{alternatesVariable(b.alternates...)}}.command(context.Background(),
		"cat-file", "--batch")
	b.cmd.Stderr = &b.stderr
	input, errInput := b.cmd.StdinPipe()
	output, errOutput := b.cmd.StdoutPipe()
	if err := errors.Join(errInput, errOutput); err != nil {
		return err
	}
	if err := b.cmd.Start(); err != nil {
		// Not wrapped: a missing git or folder must not pass for a missing file.
		return fmt.Errorf("cannot start git in %s: %s", c.root, err.Error())
	}
	b.input, b.output = input, bufio.NewReaderSize(output, 64<<10)
	b.idle = time.AfterFunc(idleTimeout, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.running == b {
			c.stop()
		}
	})
	c.running = b
	return nil
}

func (c *catFile) stop() {
	if b := c.running; b != nil {
		c.running = nil
		_ = b.cmd.Cancel() // It may have ended by itself.
		_ = b.cmd.Wait()   // Whoever wants to know why reads its stderr.
	}
}

// alternatesVariable quotes each folder, since one may hold the list's separator.
func alternatesVariable(dirs ...string) string {
	quoted := make([]string, len(dirs))
	for i, dir := range dirs {
		quoted[i] = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(dir) + `"`
	}
	return "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strings.Join(quoted, string(os.PathListSeparator))
}
