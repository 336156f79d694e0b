# `make demo`, `make install` and `make test` need only Go and git. The other
# targets install the real programs that they use under PROOFMARK_TOOLS.
export PROOFMARK_TOOLS ?= $(HOME)/.cache/proofmark-tools
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath
# One cache for each checkout. A cached finding names its file by full path, so in
# a shared cache it would be checked against another checkout's `nolint` comments.
export GOLANGCI_LINT_CACHE := $(PROOFMARK_TOOLS)/lint-cache$(CURDIR)

WITH_TOOLS = PATH="$(PROOFMARK_TOOLS)/bin:$$PATH"
BYSTANDER = sh scripts/bystander.sh env
# The race detector needs a C compiler.
RACE = $(if $(shell command -v $(shell go env CC)),CGO_ENABLED=1 go test -race,go test)

.PHONY: demo install vsix dist build test lint tools e2e stress bench cross

build:
	go build -ldflags '-s -w' -o bin/ ./server/cmd/proofmark

# PREFIX is ~/.local unless given.
install:
	@sh scripts/install.sh

# Takes PLATFORM, BINARY, VERSION and OUT: see the script.
vsix:
	@sh scripts/vsix.sh

# Takes VERSION, PLATFORMS and DIST: see the script.
dist:
	@bash scripts/dist.sh

demo:
	@sh scripts/demo.sh

# Go's test cache cannot see the sources of the binary that many tests build and run.
test:
	$(BYSTANDER) $(RACE) -count 1 ./...

lint:
	bash .ci/tools/lint.sh
	$(WITH_TOOLS) golangci-lint run
	shellcheck --external-sources --source-path=SCRIPTDIR --shell=bash .ci/run $$(git ls-files '*.sh' '*.bash' ':!testdata')
	bash .ci/tools/actionlint.sh
	$(WITH_TOOLS) actionlint
	bash .ci/tools/editors.sh
	bash scripts/lint-editors.sh
	bash .ci/tools/lint-python.sh
	bash scripts/lint-python.sh
	bash .ci/tools/scripting.sh
	cd features/toolchains/ruby/observer && rubocop --cache false --format quiet
	cd features/toolchains/php/observer && phpcs -q
	bash .ci/tools/elixir.sh
	PATH="$(PROOFMARK_TOOLS)/elixir/bin:$$PATH" LC_ALL=C.UTF-8 mix format --check-formatted features/toolchains/elixir/observer.exs

tools:
	for script in .ci/tools/*.sh; do bash "$$script" || exit; done

# One package at a time: browsers and editors starve each other on a small machine.
e2e: tools
	$(WITH_TOOLS) $(BYSTANDER) go test -tags e2e -run '^TestE2E' -count 1 -p 1 -timeout 40m ./...

# Linux only: it mounts a small disk in a namespace of its own, and reads /proc.
stress:
	go test -tags stress -run '^TestStress' -count 1 -v -timeout 30m ./server/e2e/stress

bench: tools
	for script in .ci/tools/bench/*.sh; do bash "$$script" || exit; done
	$(WITH_TOOLS) go test -tags bench -run '^$$' -bench . -benchtime 1x -p 1 -timeout 60m ./...

cross:
	GOOS=darwin GOARCH=arm64 go vet ./...
	GOOS=windows GOARCH=amd64 go vet ./...
