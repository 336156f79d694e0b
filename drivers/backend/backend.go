// Package backend exercises a server over HTTP, GraphQL, gRPC and WebSocket,
// and looks at its database and its log.
//
// Only an answer is evidence: a refused connection, a listing of services, an
// open socket that said nothing and an empty log show nothing. Every call ends
// within its time limit and holds a bounded part of what it is sent.
package backend

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/cookiejar"

	"proofmark/drivers"
	"proofmark/drivers/toolset"
	"proofmark/protocol"
)

// What a call can show.
const (
	showsCall  = "call"
	showsQuery = "query"
	showsLog   = "log"
)

const (
	// maxAnswer bounds a body, the messages of a stream and the rows kept, in bytes.
	maxAnswer = 4 << 20
	// maxItems bounds the messages of a stream and the rows kept.
	maxItems = 1000
)

// Platform describes the backend cycle.
func Platform() drivers.Platform {
	const source = "{ts,js,mjs,cjs,py,go,java,rb,cs,rs,kt,scala,ex,exs,php,clj}"
	return drivers.Platform{
		Name:    "backend",
		Prefix:  "bedt_",
		Summary: "Servers in any language: HTTP, GraphQL, gRPC, WebSocket, SQL and logs",
		Options: []drivers.Option{
			{Name: "allowWrites", Default: false, NeedsTrust: true, Doc: "Let database tools change data."},
		},
		Patterns: []string{
			"{server,src/server,backend,api,src/api,routes,controllers,handlers,services}/**/*." + source,
			"{pages,app}/api/**/*.{ts,js,mjs,cjs}",
			"**/server." + source,
			"**/main.{go,py,java,rb,kt,scala}",
		},
		Needs: []protocol.Need{{
			AnyOf: []string{showsCall, showsQuery, showsLog},
			How: "one answered call, query or log read (bedt_http, bedt_graphql, bedt_grpc, bedt_ws, " +
				"bedt_sql or bedt_log)",
		}},
		Lesson: "Call the endpoints that changed, and give each call an `expect`. " +
			"Use a path as the `url` (`/orders`): it goes to the project's app, restarted if its code is old. " +
			"Check side effects with `bedt_sql` and `bedt_log`. " +
			"Carry ids and tokens between calls with `save` and `{{name}}`, so that a scenario can replay them. " +
			"Name every 5xx, GraphQL error and gRPC fault in the verdict.",
		Smoke:     []protocol.Step{{Tool: "bedt_http", Args: []byte(`{"url":"/"}`)}},
		Tools:     func() []drivers.Tool { return tools().Specs() },
		Available: func(map[string]string) error { return nil },
		Open: func(host drivers.Host) drivers.Driver {
			jar, _ := cookiejar.New(nil) // It has no way to fail.
			return &driver{
				host: host, jar: jar, saved: map[string]string{}, sockets: map[string]*socket{},
				logs: map[string]logPlace{},
			}
		},
	}
}

func tools() toolset.Set[*driver] {
	return toolset.Set[*driver]{
		toolset.New(drivers.Tool{Name: "bedt_http",
			Description: "Send an HTTP request. Cookies are kept."}, (*driver).http),
		toolset.New(drivers.Tool{Name: "bedt_graphql",
			Description: "Run a GraphQL query or mutation."}, (*driver).graphql),
		toolset.New(drivers.Tool{Name: "bedt_grpc",
			Description: "Call a gRPC method, streaming or not; without a method, list them. " +
				"A stream's answer is an array."}, (*driver).grpc),
		toolset.New(drivers.Tool{Name: "bedt_ws",
			Description: "Send on a WebSocket and wait for messages, an array. The socket stays open."},
			(*driver).websocket),
		toolset.New(drivers.Tool{Name: "bedt_sql",
			Description: "Run one SQL statement, read-only by default. The answer is an array of rows."},
			(*driver).sql),
		toolset.New(drivers.Tool{Name: "bedt_log", ReadOnly: true,
			Description: "Read the new lines of a log file, or of the app's output; waits for what is expected."},
			(*driver).log),
	}
}

type driver struct {
	host    drivers.Host
	jar     http.CookieJar
	saved   map[string]string
	sockets map[string]*socket  // by URL
	logs    map[string]logPlace // by path
	secrets toolset.Secrets
}

func (d *driver) Call(ctx context.Context, tool string, args json.RawMessage) (drivers.Result, error) {
	var fields map[string]any
	if json.Unmarshal(args, &fields) == nil {
		delete(fields, "save") // names secrets, but holds none
		d.secrets.Walk("", fields)
	}
	result, err := tools().Call(ctx, d, tool, args)
	d.secrets.Scan(result.Text)
	if err != nil {
		d.secrets.Scan(err.Error())
	}
	result.Aside = tool == "bedt_sql" || tool == "bedt_log" && fields["path"] != nil
	result.Secrets, result.SavedValues = d.secrets.All(), d.saved
	return result, err
}

func (d *driver) Close() error {
	for address := range d.sockets {
		d.closeSocket(address)
	}
	return nil
}
