//go:build unix

package terminal

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"proofmark/drivers"
	"proofmark/drivers/process"
	"proofmark/drivers/toolset/drivertest"
)

type args = drivertest.Args

func open(t *testing.T) *drivertest.Session {
	t.Parallel()
	return drivertest.Open(t, Platform(), drivers.Host{})
}

// run spawns a command and waits for its end. The result is the wait's, with the errors of both calls.
func run(s *drivertest.Session, command string, wait args) drivers.Result {
	spawned := s.OK("tdt_spawn", args{"command": command})
	result := s.OK("tdt_wait", wait)
	result.Errors = append(spawned.Errors, result.Errors...)
	return result
}

func TestAConversationShowsSpawnAndOutput(t *testing.T) {
	s := open(t)
	spawned := s.OK("tdt_spawn", args{
		"command": `test -t 0 && printf 'Name? ' && read name && echo "$GREETING, $name"`,
		"env":     args{"GREETING": "Hello"},
	})
	s.Shows(spawned, "spawn")
	s.OK("tdt_wait", args{"text": "Name?"})
	sent := s.OK("tdt_send", args{"text": "Ada", "keys": []string{"Enter"}})
	read := s.OK("tdt_wait", args{"regex": "^Hello, A.a$", "exitCode": 0}, "exited with code 0",
		"Name? Ada\nHello, Ada")
	s.Shows(read, "output")
	s.Saw(read)
	if !read.Expectation || sent.Secrets != nil {
		t.Errorf("expectation %v, secrets %v", read.Expectation, sent.Secrets)
	}
	s.Fails("tdt_send", args{"text": "more"}, "nothing was sent", "tdt_spawn")
}

func TestAReadIsTiedToItsOwnSpawn(t *testing.T) {
	s := open(t)
	old := s.OK("tdt_spawn", args{"command": "echo one; cat", "name": "old"})
	latest := s.OK("tdt_spawn", args{"command": "echo two; cat"})
	if old.Subject == "" || old.Subject == latest.Subject ||
		s.OK("tdt_wait", args{"text": "one", "name": "old"}).Subject != old.Subject ||
		s.OK("tdt_screen", nil).Subject != latest.Subject {
		t.Error("a call names the wrong program")
	}
	s.Fails("tdt_screen", args{"name": "other"}, "the names are main, old")
}

func TestACommandThatWasNotFoundShowsNothing(t *testing.T) {
	s := open(t)
	for _, command := range []string{
		"no-such-program", "./missing", "no-such-program | cat", "echo building; no-such-program",
	} {
		_, _ = s.Try("tdt_spawn", args{"command": command})
		s.Fails("tdt_wait", args{"exit": true}, "could not run")
		s.Fails("tdt_screen", nil, "could not run")
	}
}

func TestEchoIsNotOutput(t *testing.T) {
	s := open(t)
	s.OK("tdt_spawn", args{"command": "cat >/dev/null"})
	s.OK("tdt_send", args{"text": "all good\n"})
	s.Fails("tdt_wait", args{"text": "all good", "timeoutMs": 200}, "timed out after 200ms")
	s.Shows(s.OK("tdt_screen", nil, "no evidence"))

	s.OK("tdt_spawn", args{"command": "cat"})
	s.OK("tdt_send", args{"text": "all good\n"})
	s.Shows(s.OK("tdt_wait", args{"text": "all good"}), "output")
}

func TestNeitherKeysNorALineEditorsEchoAreOutput(t *testing.T) {
	s := open(t)
	s.OK("tdt_spawn", args{"command": "cat >/dev/null"})
	s.OK("tdt_send", args{"keys": []string{"o", "k", "Enter"}})
	s.Fails("tdt_wait", args{"text": "ok", "timeoutMs": 200}, "timed out")

	// It draws each line as readline does, and then answers.
	run(s, `stty -icanon -echo; while printf '> '; read a; do echo "$a"; echo "got ${a#add }"; done`, args{"text": ">"})
	for _, send := range []args{
		{"text": "add milk\n"}, {"text": "add milk", "keys": []string{"Enter"}}, {"text": "add tea\nadd milk\n"},
	} {
		s.OK("tdt_send", send)
		s.OK("tdt_wait", args{"text": "got milk"})
		s.Fails("tdt_wait", args{"text": "add milk", "timeoutMs": 100}, "timed out")
	}

	run(s, `stty -icanon -echo; echo ready; read a; echo "Hello, $a"`, args{"text": "ready"})
	s.OK("tdt_send", args{"text": "Ada\n"})
	s.OK("tdt_wait", args{"text": "Ada"})
}

func TestAnEarlierAnswerDoesNotMeetTheSameExpectationAgain(t *testing.T) {
	s := open(t)
	s.OK("tdt_spawn", args{"command": `while read a; do [ "$a" = 2 ] || echo Saved; done`})
	for _, line := range []string{"1\n", "3\n"} {
		s.OK("tdt_send", args{"text": line})
		s.OK("tdt_wait", args{"text": "Saved"})
	}
	s.OK("tdt_send", args{"text": "2\n"})
	if _, err := s.Try("tdt_wait", args{"text": "Saved", "timeoutMs": 200}); !errors.As(err, new(drivers.Miss)) {
		t.Errorf("want a miss, got %v", err)
	}
}

func TestTextIsFoundAcrossAWrapAndAfterItScrolls(t *testing.T) {
	s := open(t)
	long := strings.Repeat("ab", 60)
	run(s, "echo "+long+"; seq 100", args{"text": long, "exit": true})
	s.OK("tdt_screen", nil, "history has earlier lines")
	s.OK("tdt_screen", args{"history": true}, long+"\n1\n2\n")
	s.Fails("tdt_wait", args{"text": "absent"}, "never came", "exited with code 0")
}

func TestExitsAndCrashesAreSeenOnce(t *testing.T) {
	s := open(t)
	s.Saw(run(s, "exit 3", args{"exit": true}), "exited with code 3")
	s.Saw(s.OK("tdt_screen", nil))
	s.Saw(run(s, "exit 3", args{"exitCode": 3}))
	s.Saw(run(s, "kill -SEGV $$", args{"exit": true}), "SIGSEGV")
	s.Saw(run(s, "echo 'panic: boom'; seq 100; echo done; cat", args{"text": "done"}), "panic: boom")

	s.OK("tdt_spawn", args{"command": "exit 4"})
	s.Saw(s.Fails("tdt_wait", args{"exitCode": 0}, "expected exit code 0"), "code 4")

	run(s, "echo ready; exec cat", args{"text": "ready"})
	s.Saw(s.OK("tdt_send", args{"keys": []string{"Ctrl+C"}}))
	s.Saw(s.OK("tdt_wait", args{"exit": true}, "SIGINT"))
}

func TestCrashesOfEachLanguage(t *testing.T) {
	for output, want := range map[string]string{
		"Traceback (most recent call last):\n  File \"a.py\", line 1\n    x\nNameError: no x\nbye\n": "NameError: no x",
		"Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyboardInterrupt\n":           "",
		"TypeError: f is not a function\n    at main (a.js:1:1)\n": "TypeError: " +
			"f is not a function",
		"thread 'main' panicked at src/main.rs:2:5:\n": "thread 'main' " +
			"panicked at src/main.rs:2:5:",
		"Exception in thread \"main\" java.lang.Error\n": "Exception in " +
			"thread \"main\" java.lang.Error",
		"a.rb:1:in `/': divided by 0 (ZeroDivisionError)\n": "a.rb:1:in `/" +
			"': divided by 0 (ZeroDivisionError)",
		"Error: give a file\nusage: do not panic: ask\n": "",
	} {
		var text transcript
		for _, r := range output {
			text.add(r)
		}
		if got := strings.Join(text.crashes, "|"); got != want {
			t.Errorf("%q gave %q", output, got)
		}
	}
}

func TestPasswordsAreSecrets(t *testing.T) {
	s := open(t)
	run(s, `stty -echo; printf 'Say it> '; read a; stty raw; printf '\nAPI key: '; cat`, args{"text": "Say it>"})
	s.Hides(s.OK("tdt_send", args{"text": "hunter2\n"}), "hunter2")
	s.OK("tdt_wait", args{"text": "API key:"})
	s.Hides(s.OK("tdt_send", args{"text": "k-123"}), "k-123")
	s.Hides(s.OK("tdt_spawn", args{"command": "true --token abcdef", "env": args{"DB_PASSWORD": "pw"}}), "abcdef", "pw")

	run(s, "stty raw -echo; echo editor; cat", args{"text": "editor"})
	if secrets := s.OK("tdt_send", args{"text": "plain words"}).Secrets; len(secrets) != 4 {
		t.Errorf("typing in an editor gave the secrets %v", secrets)
	}
}

func TestKeysAndResizeReachTheProgram(t *testing.T) {
	s := open(t)
	run(s, `stty raw -echo; printf '\033[?1hready\r\n'; cat -v`, args{"text": "ready"})
	s.OK("tdt_send", args{
		"keys": []string{"Up", "ctrl+a", "Alt+x", "F2", "Shift+Tab", "Shift+q", "+", "Space", "PageDown"},
	})
	s.OK("tdt_wait", args{"text": "^[OA^A^[x^[OQ^[[ZQ+ ^[[6~"})

	s.OK("tdt_spawn", args{"command": "read x; stty size"})
	s.OK("tdt_resize", args{"cols": 100, "rows": 30}, "100x30")
	s.OK("tdt_send", args{"text": "\n"})
	s.OK("tdt_wait", args{"text": "30 100"})
}

func TestAFloodEndsTheProgramAndTheNextCallWorks(t *testing.T) {
	s := open(t)
	_, _ = s.Try("tdt_spawn", args{"command": `yes "$(printf '\033[0m%.0s' $(seq 200))"`})
	s.Fails("tdt_wait", args{"text": "never", "timeoutMs": 120_000}, "more than 16 MiB")
	run(s, "echo fine", args{"text": "fine"})
}

func TestHugeCountsCannotHangTheScreen(t *testing.T) {
	run(open(t),
		`for final in $(seq 20 | sed 's/.*/I X Z b/'); do printf "a\033[2000000000$final"; done; echo; echo fine`,
		args{"text": "fine"})
}

func TestHistoryIsBounded(t *testing.T) {
	var text transcript
	for range 3 * maxHistory {
		text.add('x')
	}
	if len(text.kept) > maxHistory || !text.dropped {
		t.Errorf("kept %d bytes", len(text.kept))
	}
}

func TestAProgramThatReadsNoInputCannotHangASend(t *testing.T) {
	s := open(t)
	run(s, "stty raw -echo; echo ready; sleep 600", args{"text": "ready"})
	s.Fails("tdt_send", args{"text": strings.Repeat("x", maxInput)}, "did not read its input")
	s.Saw(s.OK("tdt_stop", nil, "was stopped"))
}

func TestBadArgumentsAreRefused(t *testing.T) {
	s := open(t)
	s.Fails("tdt_screen", nil, "tdt_spawn first")
	s.Fails("tdt_spawn", args{"command": " "}, "empty")
	s.Fails("tdt_spawn", args{"command": "true", "cwd": ".."}, "outside the workspace")
	s.Fails("tdt_spawn", args{"command": "true", "cols": 501}, "2 to 500 cols")
	for i := range maxPrograms {
		s.OK("tdt_spawn", args{"command": "echo up; cat", "name": strconv.Itoa(i)})
	}
	s.Fails("tdt_spawn", args{"command": "cat"}, "the limit", "tdt_stop")
	s.Fails("tdt_send", args{"keys": []string{"Entr"}}, `no key "Entr"`)
	s.Fails("tdt_send", args{"text": strings.Repeat("x", maxInput+1)}, "in parts")
	s.Fails("tdt_wait", nil, "nothing to wait for")
	s.Fails("tdt_wait", args{"regex": "("}, "not valid")
	s.Fails("tdt_wait", args{"exit": true, "timeoutMs": 120_001}, "1 to 120000")
	s.OK("tdt_stop", nil)
	run(s, "echo fine", args{"text": "fine"})
}

func TestCloseEndsEverything(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	s := drivertest.Open(t, Platform(), drivers.Host{})
	run(s, "trap '' HUP; sleep 600 & echo $! >pid; echo up; wait", args{"text": "up"})
	written, _ := os.ReadFile(filepath.Join(s.Host.Root, "pid"))
	pid, err := strconv.Atoi(strings.TrimSpace(string(written)))
	if err != nil || !process.Alive(pid) {
		t.Fatalf("the child did not start: %v", err)
	}
	if err := s.Close(); err != nil || process.Alive(pid) {
		t.Errorf("the child outlived the driver: %v", err)
	}
}

func FuzzDisplay(f *testing.F) {
	f.Add([]byte("一二三四五六\x1b[31m七x\r\n\x1b[6n\x1b[2;99r\xff"), 4)
	f.Fuzz(func(_ *testing.T, output []byte, cut int) {
		d := newDisplay(10, 4)
		defer d.close()
		go func() { _, _ = io.Copy(io.Discard, d.emulator) }()
		cut = min(max(cut, 0), len(output))
		d.write(output[:cut])
		d.resize(5, 2)
		d.write(output[cut:])
		d.screen()
	})
}
