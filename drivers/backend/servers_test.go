//go:build e2e && unix

package backend

import (
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"proofmark/drivers"
	"proofmark/drivers/process"
	"proofmark/drivers/toolset/drivertest"
)

// instance is a temporary folder and a loopback port for a database server.
type instance struct {
	t             *testing.T
	folder        string
	address, port string
	as            *syscall.Credential // the servers refuse to run as root
}

func newInstance(t *testing.T) instance {
	folder, err := os.MkdirTemp("", "database")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(folder) })
	t.Setenv("HOME", folder)
	t.Setenv("PGPASSFILE", filepath.Join(folder, "none"))
	in := instance{t: t, folder: folder, address: freeAddress(t)}
	_, in.port, _ = net.SplitHostPort(in.address)
	if os.Getuid() == 0 {
		nobody, err := user.Lookup("nobody")
		must(t, err)
		id, _ := strconv.Atoi(nobody.Uid)
		in.as = &syscall.Credential{Uid: uint32(id), Gid: uint32(id)}
		must(t, os.Chown(folder, id, id))
	}
	return in
}

func (in instance) command(name string, words ...string) *exec.Cmd {
	cmd := exec.Command(name, words...)
	cmd.Dir, cmd.SysProcAttr = in.folder, &syscall.SysProcAttr{Credential: in.as}
	return cmd
}

func (in instance) file(name, text string) string {
	file := filepath.Join(in.folder, name)
	must(in.t, os.WriteFile(file, []byte(text), 0o644))
	return file
}

// serve runs setup, then starts the server and waits until it answers on dsn.
func (in instance) serve(setup, server *exec.Cmd, dsn string) {
	if out, err := setup.CombinedOutput(); err != nil {
		in.t.Fatalf("%s: %v\n%s", setup, err, out)
	}
	tree, err := process.Start(server)
	must(in.t, err)
	in.t.Cleanup(tree.End)
	eventually(drivertest.Open(in.t, Platform(), drivers.Host{}), args{"dsn": dsn, "query": "SELECT 1"})
}

func eventually(s *drivertest.Session, query args) {
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if _, err := s.Try("bedt_sql", query); err == nil {
			return
		}
	}
	s.OK("bedt_sql", query)
}

func TestE2EPostgreSQL(t *testing.T) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	if len(found) == 0 {
		t.Fatal("PostgreSQL is not installed; run .ci/tools/databases.sh")
	}
	in := newInstance(t)
	dsn := "postgres://app:s3cret@" + in.address + "/postgres"
	in.serve(
		in.command(found[0]+"/initdb", "-D", "data", "-U", "app", "-A", "scram-sha-256", "--pwfile",
			in.file("password", "s3cret"), "-E", "UTF8", "--no-locale", "--no-sync"),
		in.command(found[0]+"/postgres", "-D", "data", "-h", "127.0.0.1", "-p", in.port, "-k", "", "-F"), dsn)

	s := database{dsn: dsn, folder: in.folder, param: "$1", slow: "SELECT pg_sleep(600)", writes: []string{
		"WITH gone AS (DELETE FROM orders RETURNING *) SELECT * FROM gone", "EXPLAIN ANALYZE DELETE FROM orders",
		"SELECT * INTO copied FROM orders", "SELECT set_config('transaction_read_only', 'off', true)",
		"COPY orders TO 'FILE'", "/* /* */ SELECT */ COPY orders TO 'FILE'",
	}}.exercise(t)
	eventually(s, args{
		"dsn": dsn, "query": "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'", "expect": args{"rows": 0},
	})
	s.Hides(s.OK("bedt_sql", args{
		"dsn": dsn, "query": `SELECT true AS t, '{"a": 1}'::jsonb AS j, 'NaN'::float AS f, $1::text AS e`,
		"params": []any{""},
	},
		`{"t":true,"j":{"a":1},"f":"NaN","e":""}`), "s3cret")
	s.Hides(s.Fails("bedt_sql", args{"dsn": "postgres://app:wrong@" + in.address + "/postgres", "query": "SELECT 1"},
		"authentication failed"), "wrong")
	s.Fails("bedt_sql", args{"dsn": "postgres://app@" + freeAddress(t), "query": "SELECT 1"}, "start the server")
}

func TestE2EMySQL(t *testing.T) {
	in := newInstance(t)
	dsn := "mysql://app:s3cret@" + in.address + "/shop"
	data := "--datadir=" + filepath.Join(in.folder, "data")
	in.serve(
		in.command("mariadb-install-db", "--no-defaults", data, "--skip-test-db", "--innodb-log-file-size=4M"),
		in.command("/usr/sbin/mariadbd", "--no-defaults", data, "--bind-address=127.0.0.1", "--port="+in.port,
			"--socket=socket", "--innodb-log-file-size=4M",
			"--init-file="+in.file("init.sql",
				"CREATE DATABASE shop CHARACTER SET utf8mb4;\n"+
					"GRANT ALL ON *.* TO app@'127.0.0.1' IDENTIFIED BY 's3cret';\n"),
			"--skip-name-resolve"), dsn)
	drivertest.Open(t, Platform(), drivers.Host{Options: map[string]string{"allowWrites": "true"}}).OK("bedt_sql", args{
		"dsn": dsn, "query": "CREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM orders; RETURN 1; END",
	})

	s := database{dsn: dsn + "?multiStatements=true", folder: in.folder, param: "?",
		slow: "SELECT BENCHMARK(1e12, SHA1('a'))", writes: []string{
			"SELECT wipe()", "SELECT * FROM orders INTO OUTFILE 'FILE'", "/*!CREATE TABLE copied*/ SELECT 1",
		}}.exercise(t)
	eventually(s, args{
		"dsn": dsn, "query": "SELECT 1 FROM information_schema.processlist WHERE info LIKE 'SELECT BENCH%'",
		"expect": args{"rows": 0},
	})
	s.Hides(s.OK("bedt_sql", args{"dsn": dsn, "query": "SHOW TABLES"}, "orders"), "s3cret")
	s.Fails("bedt_sql", args{"dsn": "mysql://app:wrong@" + in.address + "/shop", "query": "SELECT 1"}, "Access denied")
	s.Fails("bedt_sql", args{"dsn": "mysql://app@" + freeAddress(t), "query": "SELECT 1"}, "start the server")
}
