package backend

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"proofmark/drivers"
	"proofmark/drivers/toolset/drivertest"
)

type args = drivertest.Args

// shop is a small server with one endpoint for each thing that a server can do to a client.
func shop() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /login", func(w http.ResponseWriter, _ *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "shop", Value: "cookie-value"})
		fmt.Fprint(w, `{"token":"t\"oken-value"}`)
	})
	mux.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("X-Method", r.Method)
		_ = json.NewEncoder(w).Encode(args{
			"body": string(body), "type": r.Header.Get("Content-Type"),
			"sent": []string{r.Header.Get("Cookie"), r.Header.Get("Authorization")},
		})
	})
	mux.Handle("/old", http.RedirectHandler("/echo", http.StatusFound))
	mux.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	mux.HandleFunc("/broken", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	mux.HandleFunc("/hung", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	mux.HandleFunc("/endless", func(w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			_, _ = w.Write(make([]byte, 64<<10))
		}
	})
	mux.HandleFunc("/events", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "data: paid\n\n")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	mux.HandleFunc("POST /graphql", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if id := gjson.GetBytes(body, "variables.id"); id.Exists() {
			fmt.Fprintf(w, `{"data":{"order":{"id":%s}}}`, id.Raw)
			return
		}
		fmt.Fprint(w, `{"data":null,"errors":[{"message":"no such order"},{"message":"no such order"}]}`)
	})
	mux.HandleFunc("/socket", func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, nil)
		for n := 1; err == nil; n++ {
			var message []byte
			if _, message, err = conn.Read(r.Context()); string(message) == "bye" {
				err = conn.Close(websocket.StatusGoingAway, "closing time")
			}
			for err == nil && string(message) == "flood" {
				err = conn.Write(r.Context(), websocket.MessageText, message)
			}
			_ = conn.Write(r.Context(), websocket.MessageText, fmt.Appendf(nil, `{"n":%d,"got":%q}`, n, message))
		}
	})
	return mux
}

// open returns a driver whose app is the shop.
func open(t *testing.T) (*drivertest.Session, drivers.App) {
	t.Parallel()
	server := httptest.NewServer(shop())
	t.Cleanup(server.Close)
	app := drivers.App{Name: "shop", URL: server.URL + "/health", Log: filepath.Join(t.TempDir(), "output")}
	return drivertest.Open(t, Platform(), drivers.Host{App: func(_ context.Context, name string) (drivers.App, error) {
		if name != "" && name != app.Name {
			return drivers.App{}, fmt.Errorf("no app is named %s", name)
		}
		return app, nil
	}}), app
}

// freeAddress returns a loopback address on which nothing listens.
func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, root, name, text string) {
	file := filepath.Join(root, name)
	must(t, os.MkdirAll(filepath.Dir(file), 0o700))
	must(t, os.WriteFile(file, []byte(text), 0o600))
}

func TestALoginCarriesOverToTheNextRequest(t *testing.T) {
	s, _ := open(t)
	login := s.OK("bedt_http",
		args{"url": "/login", "body": args{"user": "ada", "password": `p"w`}, "save": args{"token": "token"}},
		"POST /login answered 200 OK")
	s.Shows(login, "call")
	s.Hides(login, `p"w`, "cookie-value", `t"oken-value`)
	next := s.OK("bedt_http", args{
		"method": "put", "url": "/echo", "headers": args{"authorization": "Bearer " + login.SavedValues["token"]},
		"body": args{"n": 1},
		"expect": args{"status": 200, "headers": args{"x-method": "PUT"}, "json": args{
			"sent": []string{"shop=cookie-value", `Bearer t"oken-value`}, "sent.#": 2, "body": `{"n":1}`,
			"type": "application/json",
		}},
	})
	if login.Expectation || !next.Expectation {
		t.Errorf("expectations: %v, %v", login.Expectation, next.Expectation)
	}
	for _, value := range next.Secrets {
		if value == "token" {
			t.Errorf("%q is no secret", value)
		}
	}
	s.Hides(s.Fails("bedt_http",
		args{
			"url":     "http://ada:url-pw@" + freeAddress(t),
			"headers": args{"Cookie": "id=12345678", "X-Api-Key": "key-1"},
		}), "url-pw", "12345678", "key-1")
}

func TestEveryUnmetExpectationIsNamed(t *testing.T) {
	s, _ := open(t)
	s.Shows(s.Fails("bedt_http", args{"url": "/echo", "body": "a=1", "save": args{"id": "id"}, "expect": args{
		"status": 201, "contains": "b=2", "lacks": "a=1", "headers": args{"ETag": ""},
		"json": args{"body": 1, "none": nil},
	}}, "status 201, but it is 200", `contain "b=2"`, `lack "a=1"`, "header ETag", `body to be 1, but it is "a=1"`,
		"none to be null, but there is no such path", "cannot save id"))
	s.Fails("bedt_http", args{"url": "/nowhere", "expect": args{"json": args{"a": 1}}}, "expected JSON")
}

func TestJSONComparesByValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := rapid.Int64().Draw(t, "a")
		b := a ^ rapid.Int64Range(0, 1).Draw(t, "last bit")
		if equal(gjson.Parse(fmt.Sprintf(`{"x":[%d],"y":"\u0041"}`, a)),
			gjson.Parse(fmt.Sprintf(`{"y":"A", "x":[%d.0]}`, b))) != (a == b) {
			t.Fatal("the comparison is wrong")
		}
	})
}

func TestServerErrorsAreSeenEvenWhenTheCallFails(t *testing.T) {
	s, _ := open(t)
	s.Saw(s.OK("bedt_http", args{"url": "/broken"}), "GET /broken answered 502")
	s.Saw(s.Fails("bedt_http", args{"url": "/broken", "expect": args{"status": 200}}), "502")
	s.Saw(s.Fails("bedt_ws", args{"url": "/broken"}, "cannot open"), "502")
	s.Saw(s.OK("bedt_http", args{"url": "/nowhere"}, "404"))
}

func TestRedirectsAreFollowedUnlessExpected(t *testing.T) {
	s, _ := open(t)
	s.OK("bedt_http", args{"url": "/old"}, "200 OK after a redirect to /echo")
	s.OK("bedt_http", args{"url": "/old", "expect": args{"status": 302, "headers": args{"Location": "/echo"}}})
	s.Fails("bedt_http", args{"url": "/loop"}, "more than 10 redirects")
}

func TestABadServerGivesAClearErrorAndTheNextCallWorks(t *testing.T) {
	s, _ := open(t)
	s.Fails("bedt_http", args{"url": "http://" + freeAddress(t)}, "got no answer", "start the server")
	s.Fails("bedt_http", args{"url": "/hung", "timeoutMs": 100}, "timed out after 100ms")
	s.Fails("bedt_http", args{"url": "/endless"}, "did not end", "4 MiB")
	s.Fails("bedt_http", args{"url": "/events", "timeoutMs": 200}, "timed out")
	s.Fails("bedt_http", args{"url": "file:///a"}, "not a usable url")
	s.Fails("bedt_http", args{"url": "/", "app": "other"}, "no app is named other")
	s.OK("bedt_http", args{"url": "/events", "expect": args{"contains": "paid"}})
}

func TestADevelopmentCertificateMustBeAskedFor(t *testing.T) {
	s, _ := open(t)
	server := httptest.NewTLSServer(shop())
	defer server.Close()
	s.Fails("bedt_http", args{"url": server.URL + "/echo"}, "set insecure")
	s.OK("bedt_http", args{"url": server.URL + "/echo", "insecure": true}, "200 OK")
}

func TestGraphQLErrorsInA200AreSeen(t *testing.T) {
	s, _ := open(t)
	const query = "query($id: ID) { order(id: $id) { id } }"
	s.Saw(s.OK("bedt_graphql", args{
		"url": "/graphql", "query": query, "variables": args{"id": 7}, "expect": args{"json": args{"data.order.id": 7}},
	}))
	s.Saw(s.OK("bedt_graphql", args{"url": "/graphql", "query": query}, "200 OK"), "no such order")
	s.Fails("bedt_graphql", args{"url": "/echo", "query": query}, "not GraphQL")
}

func TestAWebSocketStaysOpenBetweenCalls(t *testing.T) {
	s, _ := open(t)
	opened := s.OK("bedt_ws", args{"url": "/socket", "receive": 0})
	s.Shows(opened)
	s.Shows(s.OK("bedt_ws", args{
		"url": "/socket", "send": []any{"a", args{"b": 1}}, "expect": args{"json": args{"1.got": `{"b":1}`}},
	}, "sent 2, received 2"), "call")
	s.Fails("bedt_ws", args{"url": "/socket", "timeoutMs": 100}, "waiting for 1 message", "timed out")
	last := s.OK("bedt_ws", args{"url": "/socket", "send": []any{"c"}, "close": true}, `"n":3`)
	again := s.OK("bedt_ws", args{"url": "/socket", "send": []any{"d"}}, `"n":1`)
	if opened.Subject != last.Subject || again.Subject == last.Subject {
		t.Error("a call names the wrong connection")
	}
	s.Fails("bedt_ws", args{"url": "/socket", "send": []any{"bye"}}, "closing time")
	s.Fails("bedt_ws", args{"url": "/socket", "send": []any{"flood"}, "expect": args{"contains": "never"}},
		"more than 1000 messages")
	for i := range maxSockets {
		s.OK("bedt_ws", args{"url": fmt.Sprint("/socket?", i), "send": []any{"e"}})
	}
	s.Fails("bedt_ws", args{"url": "/socket"}, "the limit")
}

func TestALogGivesEachLineOnce(t *testing.T) {
	s, app := open(t)
	read := args{"path": "logs/app.log"}
	write(t, s.Host.Root, "logs/app.log", "\n")
	s.Shows(s.OK("bedt_log", read, "no evidence"))
	write(t, s.Host.Root, "logs/app.log", "\none token=abcdef\n")
	first := s.OK("bedt_log", read, "1 new line\none")
	s.Shows(first, "log")
	s.Hides(first, "abcdef")
	if empty := s.OK("bedt_log", args{"path": "logs/app.log", "expect": args{"lacks": "ERROR"}}); empty.Shows != nil ||
		empty.Expectation {
		t.Errorf("an empty read gave %+v", empty)
	}

	write(t, s.Host.Root, "logs/app.log", "a restart wrote this anew\nERROR two\nthree\n")
	s.Fails("bedt_log", args{"path": "logs/app.log", "expect": args{"lacks": "ERROR"}}, "ERROR two")
	s.Fails("bedt_log", args{"path": "logs/app.log", "expect": args{"contains": "four"}, "timeoutMs": 100}, "timed out")
	s.OK("bedt_log", args{"path": "logs/app.log", "lines": 1}, "3 new lines; these are the last 1")
	s.OK("bedt_log", args{"path": "logs/app.log", "all": true, "grep": "^ERR"}, "1 new line\nERROR two")

	must(t, os.WriteFile(app.Log, nil, 0o600))
	go func() { _ = os.WriteFile(app.Log, []byte(strings.Repeat("x", 2*maxAnswer)+"\nlistening\n"), 0o600) }()
	if text := s.OK("bedt_log", args{"expect": args{"contains": "listening"}},
		"the output of shop").Text; len(text) > maxAnswer+100 {
		t.Errorf("the reply has %d bytes", len(text))
	}
}

func TestOnlyALogInTheWorkspaceIsRead(t *testing.T) {
	s, app := open(t)
	for _, name := range []string{".env", "login.go", "log/writer.go", "CHANGELOG"} {
		write(t, s.Host.Root, name, "text")
		s.Fails("bedt_log", args{"path": name}, "not named like a log")
	}
	must(t, os.WriteFile(app.Log, []byte("text"), 0o600))
	must(t, os.Symlink(app.Log, filepath.Join(s.Host.Root, "link.log")))
	must(t, os.Mkdir(filepath.Join(s.Host.Root, "folder.log"), 0o700))
	s.Fails("bedt_log", args{"path": "link.log"}, "outside the workspace")
	s.Fails("bedt_log", args{"path": "folder.log"}, "not a regular file")
	s.Fails("bedt_log", args{"path": "none.log"}, "does not exist")
}
