package backend

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/tidwall/gjson"
	"modernc.org/libc"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"proofmark/drivers/toolset"
)

// goodbye is the time allowed for ending a connection or a query that ran too long.
const goodbye = 2 * time.Second

func queryPostgres(ctx context.Context, dsn string, s statement, t *table) error {
	conn, err := pgconn.Connect(ctx, dsn)
	if err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), goodbye)
		defer cancel()
		_ = conn.Close(ctx) // This also rolls the read-only transaction back.
		<-conn.CleanupDone()
	}()
	if !s.writes {
		// After its first query, a transaction cannot be made writable.
		if err := conn.Exec(ctx, "BEGIN READ ONLY; SELECT 1").Close(); err != nil {
			return err
		}
	}
	params := make([][]byte, len(s.params))
	for i, param := range s.params {
		if string(param) != "null" {
			params[i] = []byte(payload(param))
		}
	}
	// This form of the protocol takes one statement only.
	reader := conn.ExecParams(ctx, s.query, params, nil, nil, nil)
	fields := reader.FieldDescriptions()
	columns := make([]string, len(fields))
	for i, field := range fields {
		columns[i] = field.Name
	}
	for reader.NextRow() {
		values := make([]string, len(fields))
		for i, value := range reader.Values() {
			values[i] = postgresValue(fields[i].DataTypeOID, value)
		}
		t.addRow(columns, values)
	}
	tag, err := reader.Close()
	if tag.Insert() || tag.Update() || tag.Delete() {
		t.changed = tag.RowsAffected()
	}
	return err
}

func postgresValue(oid uint32, text []byte) string {
	const boolean, bigint, smallint, integer, jsonText, float4, float8, numeric, jsonBinary = 16, 20, 21, 23, 114, 700,
		701, 1700, 3802
	switch {
	case text == nil:
		return "null"
	case oid == boolean:
		return fmt.Sprint(string(text) == "t")
	}
	return textValue(text,
		slices.Contains([]uint32{bigint, smallint, integer, jsonText, float4, float8, numeric, jsonBinary}, oid))
}

// textValue returns a column's text as JSON; literal says that it is a number or JSON already.
func textValue(text []byte, literal bool) string {
	switch {
	case literal && json.Valid(text):
		return gjson.GetBytes(text, "@ugly").Raw
	case !utf8.Valid(text):
		return quote(`\x` + hex.EncodeToString(text))
	}
	return quote(string(text))
}

func queryMySQL(ctx context.Context, dsn string, s statement, t *table) error {
	location, err := url.Parse(dsn)
	if err != nil {
		return errors.New("the dsn is not a URL; percent-encode special characters in its password")
	}
	// The URL's other options are left out, since some would undo the read-only rule.
	config := mysql.NewConfig()
	config.User, config.DBName = location.User.Username(), strings.TrimPrefix(location.Path, "/")
	config.Passwd, _ = location.User.Password()
	config.Net, config.Addr = "tcp", net.JoinHostPort(location.Hostname(), cmp.Or(location.Port(), "3306"))
	config.TLSConfig = cmp.Or(location.Query().Get("tls"), "preferred")
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	var id uint64
	if err := conn.QueryRowContext(ctx, "SELECT CONNECTION_ID()").Scan(&id); err != nil {
		return err
	}
	if !s.writes {
		for _, rule := range []string{"SET SESSION TRANSACTION READ ONLY", "START TRANSACTION READ ONLY"} {
			if _, err := conn.ExecContext(ctx, rule); err != nil {
				return err
			}
		}
	}
	err = queryRows(ctx, conn, s, "SELECT ROW_COUNT()", t)
	if ctx.Err() != nil {
		// The server goes on with a query whose connection has closed.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), goodbye)
		defer cancel()
		_, _ = db.ExecContext(ctx, fmt.Sprint("KILL ", id))
	}
	return err
}

func querySQLite(ctx context.Context, root, dsn string, s statement, t *table) error {
	file, _, _ := strings.Cut(dsn, "?")
	for _, prefix := range []string{"sqlite:", "file:", "//"} {
		file = strings.TrimPrefix(file, prefix)
	}
	file, err := toolset.Inside(root, file)
	if err != nil {
		return err
	}
	options := "mode=ro&_pragma=query_only(1)"
	if s.writes {
		options = "mode=rw"
	}
	location := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file), "/"),
		RawQuery: options + "&_pragma=busy_timeout(2000)",
	}
	db, err := sql.Open("sqlite", location.String())
	if err != nil {
		return err
	}
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	// ATTACH and VACUUM INTO would reach other files, and a huge value would be built in our memory.
	for limit, value := range map[int]int{
		sqlite3.SQLITE_LIMIT_ATTACHED: 0, sqlite3.SQLITE_LIMIT_LENGTH: 16 * maxAnswer,
	} {
		if _, err := sqlite.Limit(conn, limit, value); err != nil {
			return err
		}
	}
	stop, err := interruptAtEnd(ctx, conn)
	if err != nil {
		return err
	}
	defer stop()
	return queryRows(ctx, conn, s, "SELECT changes()", t)
}

// interruptAtEnd interrupts an SQLite connection when ctx ends. The library
// does so only up to a query's first row, and does not export the handle.
func interruptAtEnd(ctx context.Context, conn *sql.Conn) (stop func(), err error) {
	var handle reflect.Value
	if err := conn.Raw(func(inner any) error {
		handle = reflect.ValueOf(inner).Elem().FieldByName("db")
		return nil
	}); err != nil || !handle.CanUint() {
		return nil, errors.Join(err, errors.New("this build cannot limit a query's time"))
	}
	done := make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		defer close(done)
		thread := libc.NewTLS()
		defer thread.Close()
		sqlite3.Xsqlite3_interrupt(thread, uintptr(handle.Uint()))
	})
	return func() {
		if !cancel() {
			<-done // The connection must not be freed under it.
		}
	}, nil
}

// queryRows runs a statement through database/sql. The query changes asks how many rows it changed.
func queryRows(ctx context.Context, conn *sql.Conn, s statement, changes string, t *table) error {
	params := make([]any, len(s.params))
	for i, param := range s.params {
		params[i] = bind(param)
	}
	rows, err := conn.QueryContext(ctx, s.query, params...)
	if err != nil {
		return err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	columns, cells := make([]string, len(types)), make([]any, len(types))
	for i, column := range types {
		columns[i], cells[i] = column.Name(), new(any)
	}
	for rows.Next() {
		if err := rows.Scan(cells...); err != nil {
			return err
		}
		values := make([]string, len(cells))
		for i, cell := range cells {
			values[i] = cellValue(*cell.(*any), types[i].DatabaseTypeName())
		}
		t.addRow(columns, values)
	}
	if err := errors.Join(rows.Err(), rows.Close()); err != nil || !s.writes {
		return err
	}
	return conn.QueryRowContext(ctx, changes).Scan(&t.changed)
}

func bind(param json.RawMessage) any {
	var whole int64
	switch value := gjson.ParseBytes(param); {
	case value.Type == gjson.JSON:
		return value.Raw
	case value.Type == gjson.Number && json.Unmarshal(param, &whole) == nil:
		return whole
	default:
		return value.Value()
	}
}

func cellValue(cell any, columnType string) string {
	switch cell := cell.(type) {
	case []byte:
		return textValue(cell, columnType == "DECIMAL" || columnType == "JSON" ||
			strings.HasSuffix(columnType, "BIGINT"))
	case string:
		return quote(cell)
	}
	encoded, err := json.Marshal(cell)
	if err != nil { // infinity
		return quote(fmt.Sprint(cell))
	}
	return string(encoded)
}
