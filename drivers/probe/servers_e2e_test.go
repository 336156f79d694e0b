//go:build e2e && unix

package probe_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

func (s *shop) write(file, text string) {
	must(s.t, os.WriteFile(filepath.Join(s.root, file), []byte(text), 0o600))
}

// tsx writes a whole file on one line, where a statement starts at the very place at which the return before it ends.
func TestE2EAProbeUnderTsxHitsOnlyItsOwnLine(t *testing.T) {
	s := newShop(t, nodeLanguage(), "node")
	s.write("sign.ts", `import { createServer } from 'node:http'
function sign(n: number) {
  if (n < 0) return 'neg'
  return 'pos'
}
function half(n: number) {
  if (n < 0) return 0
  const h = n / 2
  return h
}
const server = createServer((q, r) => r.end(sign(Number(q.url!.slice(1))) + half(Number(q.url!.slice(1)))))
server.listen(0, '127.0.0.1', () => console.log('http://127.0.0.1:' + (server.address() as any).port))
`)
	port := freePort(t)
	s.start("node", fmt.Sprintf("--inspect=%d", port), "--import", tool("probes-tsx/node_modules/tsx/dist/loader.mjs"),
		"sign.ts")
	s.call("connect", args{"port": port})
	for _, line := range []int{4, 8, 9} {
		set := s.call("probe", args{"file": "sign.ts", "line": line, "watch": []string{"n"}})
		lacks(t, string(set.Replay), `"line"`)
		shows(t, s.call("hits", after("/-1", "")))
		hit := s.call("hits", after("/1", "n = 1"))
		if has(t, hit.Text, "sign.ts:"+strconv.Itoa(line)); len(hit.Ran) != 1 ||
			fmt.Sprint(hit.Ran[0].Hit) != fmt.Sprint([]int{line}) {
			t.Errorf("line %d ran as %v", line, hit.Ran)
		}
		s.call("probe", args{"remove": true})
	}
}

func TestE2EANameFindsTheWorkerOfAReloader(t *testing.T) {
	s := newShop(t, pythonLanguage(), "python")
	port := strconv.Itoa(freePort(t))
	s.write("quote.py", `print("http://127.0.0.1:`+port+`", flush=True)
async def app(scope, receive, send):
    price = 3
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body", "body": str(price).encode()})
`)
	s.start(tool("probes-uvicorn/bin/uvicorn"), "quote:app", "--reload", "--lifespan", "off", "--port", port)
	s.get("/")
	has(t, s.call("connect", args{"name": "uvicorn"}).Text, "Connected", "1 workspace file")
	s.call("probe", args{"file": "quote.py", "code": "http.response.start"})
	s.call("hits", after(s.url+"/", "price = 3"))
}
