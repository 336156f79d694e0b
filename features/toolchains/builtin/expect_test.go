package builtin_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"proofmark/features/toolchains"
	"proofmark/features/toolchains/builtin"
	"proofmark/protocol"
)

// missingAfter says what is missing after a run in which each observer made this record.
func missingAfter(check protocol.Check, ended protocol.Outcome, record toolchains.Record) (missing string) {
	set, x := builtin.All(), &toolchains.Execution{}
	x.Check, x.Files = check, fstest.MapFS{"t.js": {}, "t.py": {}, "t.rb": {}, "t.php": {}}
	set.Inform(x)
	records := make([]toolchains.Record, len(set))
	for i := range records {
		records[i] = record
	}
	set.RequireRecords(x, ended, records)
	for _, record := range records {
		missing += record.Missing
	}
	return missing
}

func TestWhichCommandsMustLeaveARecord(t *testing.T) {
	passed := protocol.Outcome{Status: protocol.RunPassed}
	for _, c := range []struct {
		kind       protocol.Kind
		must, need string // Commands that must leave a record, and that need not, with commas between them.
	}{
		{
			protocol.KindTest,
			"/opt/go/bin/go test ./...,go -C a test,env -i go test,gotestsum,cargo test,cd b && /bin/ctest," +
				"/opt/dart test,dotnet test,mix test,mvn test,./gradlew check,NODE_OPTIONS= /bin/node --test,ava," +
				"node t.js,python3 -I t.py,python3 -I -m pytest,python manage.py test,rspec,ruby t.rb,phpunit," +
				"php -n vendor/bin/phpunit,php -n t.php",
			"./test.sh,go version,go build && ./test.sh,docker run x go test,cargo nextest run,ctest --preset ci," +
				"flutter test,dart pub get,mix format,mvn clean,pytest --version,node -e 1,node --check t.js," +
				"node gone.js,python3 t.py && ./test.sh,ruby -c t.rb,php -l t.php,tox,nox,nx test a,bun test",
		},
		{
			protocol.KindBuild,
			"/opt/go/bin/go build,cmake --build b,mvn package,tsc,mypy .,dart analyze,phpstan",
			"go generate,cmake -B b,python3 t.py,esbuild t.js",
		},
	} {
		for commands, must := range map[string]bool{c.must: true, c.need: false} {
			for command := range strings.SplitSeq(commands, ",") {
				check := protocol.Check{Kind: c.kind, Cwd: ".", Command: command}
				got := missingAfter(check, passed, toolchains.Record{})
				if strings.Contains(got, " left no record: ") != must {
					t.Errorf("%s must leave a record: %v, but got %q", command, must, got)
				}
			}
		}
	}
}

func TestWhenAnEmptyRecordIsNoFault(t *testing.T) {
	check := protocol.Check{Kind: protocol.KindTest, Cwd: ".", Command: "node --test"}
	for name, c := range map[string]struct {
		ended  protocol.Outcome
		record toolchains.Record
	}{
		"the run failed":   {ended: protocol.Outcome{Status: protocol.RunFailed}},
		"it found no test": {ended: protocol.Outcome{Status: protocol.RunPassed, Tests: &protocol.TestCounts{}}},
		"it can't be seen": {protocol.Outcome{Status: protocol.RunPassed}, toolchains.Record{Unobservable: true}},
	} {
		if got := missingAfter(check, c.ended, c.record); got != "" {
			t.Errorf("%s: %s", name, got)
		}
	}
}
