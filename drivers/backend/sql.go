package backend

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
)

type sqlArgs struct {
	DSN    string            `json:"dsn" jsonschema:"postgres://, mysql://, an SQLite file, or $VARIABLE"`
	Query  string            `json:"query"`
	Params []json.RawMessage `json:"params,omitempty" jsonschema:"for $1 (PostgreSQL) or ?"`
	Expect struct {
		Rows *int `json:"rows,omitempty"`
		expectation
	} `json:"expect,omitzero"`
	saving
	toolset.Timeout
}

// statement is one query, on a connection of its own so that nothing it sets can outlast it.
type statement struct {
	query  string
	params []json.RawMessage
	writes bool
}

// table is a statement's answer: its first rows, each a JSON object.
type table struct {
	items
	rows    int
	changed int64
}

// addRow takes a row's values, each as JSON.
func (t *table) addRow(columns, values []string) {
	if t.rows++; t.rows > maxItems {
		return
	}
	for i, column := range columns {
		values[i] = quote(column) + ":" + values[i]
	}
	t.add("{" + strings.Join(values, ",") + "}")
}

func (d *driver) sql(ctx context.Context, a sqlArgs) (result drivers.Result, err error) {
	s := statement{query: a.Query, params: a.Params, writes: d.host.Options["allowWrites"] == "true"}
	// Nothing says which parameter is the password, so all of them may be.
	if slices.ContainsFunc(strings.FieldsFunc(a.Query, func(r rune) bool { return !unicode.IsLetter(r) && r != '_' }),
		toolset.Sensitive) {
		for _, param := range a.Params {
			if strings.HasPrefix(string(param), `"`) {
				d.secrets.Guess("secret", payload(param))
			}
		}
	}
	result.Harmless = !s.writes
	dsn := a.DSN
	if name, ok := strings.CutPrefix(dsn, "$"); ok {
		// Only a URL is taken, so that an error cannot give away some other variable.
		if dsn = cmp.Or(d.host.Env[name], os.Getenv(name)); !databaseURL().MatchString(dsn) {
			return result,
				fmt.Errorf("%s is not set to a database URL in Proofmark's environment; give the dsn itself", a.DSN)
		}
		d.secrets.Scan(dsn)
	}
	if !s.writes && !reads(a.Query) {
		return result,
			errors.New("only a query that starts with SELECT, WITH, VALUES, TABLE, SHOW, EXPLAIN, " +
				"DESCRIBE or PRAGMA, and writes no file, can run" + allowWrites)
	}
	ctx, cancel, err := a.Bound(ctx)
	if err != nil {
		return result, err
	}
	defer cancel()

	var t table
	var kind string
	switch scheme, _, isURL := strings.Cut(dsn, "://"); {
	case isURL && strings.HasPrefix(scheme, "postgres"):
		kind, err = "PostgreSQL", queryPostgres(ctx, dsn, s, &t)
	case isURL && (scheme == "mysql" || scheme == "mariadb"):
		kind, err = "MySQL", queryMySQL(ctx, dsn, s, &t)
	case isURL && scheme != "sqlite" && scheme != "file", strings.Contains(dsn, "@tcp("),
		strings.Contains(dsn, "host="):
		if match := otherDSN().FindStringSubmatch(dsn); match != nil {
			d.secrets.Add("password", match[1])
		}
		return result,
			errors.New("the dsn is not usable; give postgres://user:password@host/database, " +
				"mysql://user:password@host/database or the path of an SQLite file")
	default:
		kind, err = "SQLite", querySQLite(ctx, d.host.Root, dsn, s, &t)
	}
	if err != nil {
		if !s.writes && refusedWrite().MatchString(err.Error()) {
			err = fmt.Errorf("%w%s", err, allowWrites)
		}
		return result, unanswered(ctx, kind, err)
	}

	result.Text = fmt.Sprintf("%s returned %s", kind, toolset.Count(t.rows, "row"))
	if t.changed > 0 {
		result.Text += fmt.Sprintf(" and changed %d", t.changed)
	}
	unmet := append(a.Expect.unmet(t.text(), t.array()), d.save(a.saving, t.array())...)
	if t.rows > len(t.list) {
		result.Text += fmt.Sprintf(", of which the first %d are kept", len(t.list))
		if a.Expect.given() {
			unmet = []string{
				fmt.Sprintf("only rows can be expected of more than %d rows or %d MiB; narrow the query", maxItems,
					maxAnswer>>20),
			}
		}
	}
	if a.Expect.Rows != nil && *a.Expect.Rows != t.rows {
		unmet = append(unmet, "expected "+toolset.Count(*a.Expect.Rows, "row"))
	}
	result.Text = strings.TrimSpace(result.Text + "\n" + t.text())
	result.Shows, result.Expectation = []string{showsQuery}, a.Expect.Rows != nil || a.Expect.given()
	return conclude(result, unmet)
}

const allowWrites = "; the database is read-only here unless a person runs `proofmark config set " +
	"backend.allowWrites true`"

var (
	databaseURL = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(postgres|postgresql|mysql|mariadb|sqlite|file):`)
	})
	otherDSN     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[^:/]*:(.+)@tcp\(`) })
	refusedWrite = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)read.?only|too many attached`)
	})
	// Block comments are not skipped: PostgreSQL nests them and MySQL runs some.
	readingWord = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(
			`(?i)\A(?:[\s(]|--[^\r\n]*\r?\n)*(?:select|with|values|table|show|explain|describe|desc|pragma)\b`)
	})
	intoFile = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?is)into.*(?:outfile|dumpfile)`) })
)

// reads keeps out what a read-only transaction lets through: COPY TO PROGRAM,
// INTO OUTFILE, SET, and statements that end the transaction. Writes to tables
// are refused by the database itself.
func reads(query string) bool {
	return readingWord().MatchString(query) && !intoFile().MatchString(query)
}
