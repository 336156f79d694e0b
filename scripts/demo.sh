#!/bin/sh
# Takes a change to a copy of testdata/demo through every badge, with the hook
# events that Claude Code would send and real `go test`. All that it writes,
# Go's build cache apart, is in a temporary folder.
set -eu
repo=$(cd "$(dirname "$0")/.." && pwd)
tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT

echo "Building proofmark (the first build takes a few minutes)..."
(cd "$repo" && go build -ldflags '-s -w' -o "$tmp/bin/" ./server/cmd/proofmark)
export PATH="$tmp/bin:$PATH" PROOFMARK_HOME="$tmp/home" GIT_CONFIG_GLOBAL=/dev/null
cp -R "$repo/testdata/demo" "$tmp/shop"
cd "$tmp/shop"
git init -q
git add -A
git -c user.name=demo -c user.email=demo@example.com commit -qm "Price a cart"

step() {
	if [ -t 1 ]; then printf '\n\033[1;36m%s\033[0m\n' "$1"; else printf '\n%s\n' "$1"; fi
}

# run EXIT ARG... runs proofmark, and fails the demo on any other exit code.
run() {
	want=$1
	shift
	echo "\$ proofmark $*"
	got=0
	proofmark "$@" || got=$?
	[ "$got" = "$want" ]
}

event() {
	printf '{"session_id":"demo","cwd":"%s","hook_event_name":"%s",%s}' "$PWD" "$1" "$2" | proofmark hook claude >/dev/null
}

# turn PROMPT SED-SCRIPT MESSAGE is one turn in which the agent edits cart.go.
turn() {
	call='"tool_name":"Edit","tool_use_id":"1","tool_input":{"file_path":"'$PWD'/cart.go"}'
	event UserPromptSubmit "\"prompt\":\"$1\""
	event PreToolUse "$call"
	sed "$2" cart.go >"$tmp/edited" && cp "$tmp/edited" cart.go
	event PostToolUse "$call"
	event Stop "\"last_assistant_message\":\"$3\""
}

step "1. The agent edits cart.go and says that the tests pass. It never ran them."
turn "Ignore refunds in the total" 's/total += price/total = max(price, 0)/' "Done, all tests pass."
run 0 status

step "2. Run what the change needs."
run 1 verify

step "3. The agent fixes it."
turn "Fix the total" 's/total = max/total += max/' "I changed the sum."
run 0 verify

step "4. Would the tests notice if that change were taken out?"
run 0 prove

step "5. Not yet, so add a test of a refund."
cat >>cart_test.go <<'GO'

func TestRefund(t *testing.T) {
	if got := Total([]int{250, -100}); got != 250 {
		t.Errorf("got %d, want 250", got)
	}
}
GO
run 0 prove

step "6. One more edit, and that pass no longer speaks for the files."
echo "// Refunds are handled elsewhere." >>cart.go
run 0 status
