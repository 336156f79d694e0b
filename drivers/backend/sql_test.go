package backend

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"proofmark/drivers"
	"proofmark/drivers/toolset/drivertest"
)

// database is an empty database, and how its dialect differs.
type database struct {
	root, dsn string
	param     string   // the first placeholder
	slow      string   // a query that does not end
	writes    []string // writes that only this dialect has; FILE is a path that must stay unwritten
	folder    string   // holds that path; the server may write there
}

// exercise is the suite that every kind of database passes. It returns the read-only driver.
func (db database) exercise(t *testing.T) *drivertest.Session {
	writer := drivertest.Open(t, Platform(),
		drivers.Host{Root: db.root, Options: map[string]string{"allowWrites": "true"}})
	reader := drivertest.Open(t, Platform(), drivers.Host{Root: db.root})
	query := func(text string, params ...any) args {
		return args{"dsn": db.dsn, "query": text, "params": append([]any{}, params...)}
	}
	const name = `Robert'); DROP TABLE orders; -- \ é`
	writer.OK("bedt_sql", query("CREATE TABLE orders (id bigint, name text, total decimal(6,2))"))
	writer.OK("bedt_sql", query("INSERT INTO orders VALUES (9007199254740993, "+db.param+", 2.50), (2, NULL, 0)", name),
		"changed 2")

	file := filepath.Join(db.folder, "written")
	for _, write := range append([]string{
		"DELETE FROM orders", "DROP TABLE orders", "SELECT 1; DELETE FROM orders",
		"SELECT 1; COMMIT; DELETE FROM orders",
		"-- SELECT\nDELETE FROM orders", "WITH x AS (SELECT 1) DELETE FROM orders",
	}, db.writes...) {
		reader.Fails("bedt_sql", query(strings.ReplaceAll(write, "FILE'", file+"'")))
	}
	if _, err := os.Stat(file); err == nil {
		t.Error("a read-only query wrote a file")
	}
	reader.Fails("bedt_sql", query("UPDATE orders SET id = 1"), "backend.allowWrites")
	reader.Fails("bedt_sql", query("SELECT nothing_here FROM orders"), "nothing_here")
	reader.Fails("bedt_sql", args{"dsn": db.dsn, "query": db.slow, "timeoutMs": 500}, "timed out after 500ms")

	all := query("-- both rows\nSELECT * FROM orders ORDER BY id DESC")
	all["expect"] = args{
		"rows": 2, "json": args{"0": args{"id": 9007199254740993, "name": name, "total": 2.5}, "1.name": nil},
	}
	reader.Shows(reader.OK("bedt_sql", all), "query")
	all["expect"] = args{"rows": 3}
	reader.Fails("bedt_sql", all, "expected 3 rows", "returned 2 rows")
	reader.OK("bedt_sql", query("SELECT id FROM orders WHERE name = "+db.param, name), "1 row")
	reader.OK("bedt_sql", query("SELECT id FROM orders WHERE name = "+db.param, "' OR ''='"), "0 rows")
	reader.OK("bedt_sql", query("SELECT id FROM orders WHERE id = "+db.param, 9007199254740993), "1 row")
	reader.Hides(reader.OK("bedt_sql", query("SELECT id AS token FROM orders WHERE name = "+db.param, "a secret")),
		"a secret")

	many := query("SELECT a.id FROM orders a, orders b, orders c, orders d, orders e, orders f, orders g, orders h, " +
		"orders i, orders j")
	many["expect"] = args{"rows": 1024}
	reader.OK("bedt_sql", many, "first 1000 are kept")
	many["expect"] = args{"lacks": "anything"}
	reader.Fails("bedt_sql", many, "narrow the query")
	return reader
}

func TestSQLite(t *testing.T) {
	root := t.TempDir()
	write(t, root, "my data/shop#1.db", "")
	const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
	s := database{
		root: root, folder: root, dsn: "my data/shop#1.db", param: "?", slow: endless + "SELECT count(*) FROM n",
		writes: []string{
			"PRAGMA query_only = 0; DELETE FROM orders", "PRAGMA user_version = 3",
			"PRAGMA query_only = 0; VACUUM INTO 'FILE'", "PRAGMA query_only = 0; ATTACH 'FILE' AS other",
		},
	}.exercise(t)
	// The first row comes at once, and the second never.
	s.Fails("bedt_sql", args{
		"dsn": "my data/shop#1.db", "query": endless + "SELECT i FROM n WHERE i < 2", "timeoutMs": 300,
	}, "timed out")

	t.Setenv("SHOP_DATABASE", "sqlite:my data/shop#1.db")
	s.OK("bedt_sql", args{"dsn": "$SHOP_DATABASE", "query": "PRAGMA table_info(orders)"}, "3 rows")
	s.Fails("bedt_sql", args{"dsn": "$PATH", "query": "SELECT 1"}, "not set to a database URL")
	s.Fails("bedt_sql", args{"dsn": "none.db", "query": "SELECT 1"}, "does not exist")
	s.Fails("bedt_sql", args{"dsn": t.TempDir(), "query": "SELECT 1"}, "outside the workspace")
	s.Hides(s.Fails("bedt_sql", args{"dsn": "app:pw@tcp(db)/shop", "query": "SELECT 1"}, "mysql://"), "pw")
}
