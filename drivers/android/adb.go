package android

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"proofmark/drivers/process"
	"proofmark/drivers/toolset"
)

const (
	// commandLimit bounds an adb command whose call has set no limit.
	commandLimit = 30 * time.Second
	// maxOutput bounds what one command may print, in bytes.
	maxOutput = 32 << 20
)

// bridge is all that the driver needs of adb.
type bridge interface {
	// run returns what a command printed, or an error with what it complained of.
	run(ctx context.Context, args ...string) ([]byte, error)
	// hold starts a command that lasts until its input is closed.
	hold(args ...string) (input io.Closer, done <-chan struct{}, err error)
	close()
}

// adbProgram is Google's adb. It uses the adb server that is running; if there
// is none it starts one, which ends with Proofmark.
type adbProgram struct {
	option string
	server *process.Tree
}

func findADB(option string) (string, error) {
	if option != "" {
		path, err := exec.LookPath(option)
		if err != nil {
			return "", fmt.Errorf("the setting android.adb names no program: %w", err)
		}
		return path, nil
	}
	home, _ := os.UserHomeDir()
	places := []string{"adb"}
	for _, sdk := range []string{
		os.Getenv("ANDROID_HOME"), os.Getenv("ANDROID_SDK_ROOT"), filepath.Join(home, "Android", "Sdk"),
		filepath.Join(home, "Library", "Android", "sdk"), filepath.Join(os.Getenv("LOCALAPPDATA"), "Android", "Sdk"),
	} {
		if filepath.IsAbs(sdk) {
			places = append(places, filepath.Join(sdk, "platform-tools", "adb"))
		}
	}
	for _, place := range places {
		if path, err := exec.LookPath(place); err == nil {
			return path, nil
		}
	}
	return "",
		errors.New("adb was not found; install Android's platform-tools, or give its path in the setting android.adb")
}

func (a *adbProgram) start(input io.Reader, output, complaints io.Writer, args ...string) (*process.Tree, error) {
	path, err := findADB(a.option)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = input, output, complaints
	return process.Start(cmd)
}

func (a *adbProgram) run(ctx context.Context, args ...string) ([]byte, error) {
	if _, bounded := ctx.Value(ownLimit{}).(bool); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, commandLimit,
			fmt.Errorf("adb did not answer within %s; check the device with adt_devices", commandLimit))
		defer cancel()
	}
	if _, err := findADB(a.option); err != nil {
		return nil, err
	}
	if err := a.ensureServer(ctx); err != nil {
		return nil, err
	}
	var output, complaints capped
	tree, err := a.start(nil, &output, &complaints, args...)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, tree.End)()
	code := tree.Wait()
	switch {
	case output.full:
		return nil, fmt.Errorf("adb printed more than %d MiB", maxOutput>>20)
	case code != 0 && ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case code != 0:
		said := strings.TrimSpace(complaints.kept.String() + "\n" + output.kept.String())
		return nil, errors.New(toolset.Clip(cmp.Or(said, fmt.Sprintf("adb exited with code %d", code)), 1000))
	}
	return output.kept.Bytes(), nil
}

// ownLimit marks a context whose deadline replaces commandLimit.
type ownLimit struct{}

func (a *adbProgram) hold(args ...string) (io.Closer, <-chan struct{}, error) {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer theirs.Close()
	tree, err := a.start(theirs, nil, nil, args...)
	if err != nil {
		ours.Close()
		return nil, nil, err
	}
	return held{ours, tree}, tree.Done(), nil
}

// held is the input of a lasting command. Close gives the command time to finish.
type held struct {
	input *os.File
	tree  *process.Tree
}

func (h held) Close() error {
	err := h.input.Close()
	select {
	case <-h.tree.Done():
	case <-time.After(5 * time.Second):
	}
	h.tree.End()
	return err
}

// ensureServer exists because a server that adb forked for itself would be
// ended with the command that forked it.
func (a *adbProgram) ensureServer(ctx context.Context) error {
	if os.Getenv("ADB_SERVER_SOCKET") != "" || os.Getenv("ANDROID_ADB_SERVER_ADDRESS") != "" {
		return nil
	}
	address := net.JoinHostPort("127.0.0.1", cmp.Or(os.Getenv("ANDROID_ADB_SERVER_PORT"), "5037"))
	listening := func() bool {
		conn, err := net.DialTimeout("tcp", address, time.Second)
		return err == nil && conn.Close() == nil
	}
	if listening() {
		return nil
	}
	a.close()
	var err error
	if a.server, err = a.start(nil, nil, nil, "server", "nodaemon"); err != nil {
		return err
	}
	for !listening() {
		if !toolset.Pause(ctx, 20*time.Millisecond) {
			return fmt.Errorf("the adb server did not start on %s; run `adb start-server` to see why", address)
		}
	}
	// A new server finds its devices after it starts to listen, and never says that it is done.
	toolset.Pause(ctx, time.Second)
	return nil
}

func (a *adbProgram) close() {
	if a.server != nil {
		a.server.End()
		a.server = nil
	}
}

// capped is a buffer that fails its writer at maxOutput.
type capped struct {
	kept bytes.Buffer
	full bool
}

func (c *capped) Write(data []byte) (int, error) {
	if c.full = c.kept.Len()+len(data) > maxOutput; c.full {
		return 0, io.ErrShortWrite
	}
	return c.kept.Write(data)
}

// line quotes words for the device's shell. adb joins its arguments unquoted.
func line(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}
