version: "2"

run:
  build-tags: [e2e, bench, stress]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gochecknoinits
    - misspell
    - nolintlint
    - revive
    - unconvert
  exclusions:
    presets: [std-error-handling]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports run one way: server -> engine and live -> the other features -> protocol.
    depguard:
      rules:
        protocol:
          list-mode: strict
          files: ["**/protocol/*.go", "!$test"]
          allow: [$gostd]
        pure:
          list-mode: lax
          files: ["**/features/judge/**", "**/server/render/**", "!$test"]
          allow: [proofmark/protocol]
          deny:
            - { pkg: proofmark, desc: judge and render import protocol alone }
            - { pkg: os, desc: judge and render are pure }
        drivers:
          list-mode: lax
          files: ["**/drivers/**", "!$test"]
          deny:
            - { pkg: proofmark/features, desc: drivers never import features }
            - { pkg: proofmark/server, desc: drivers never import the doors }
        features:
          list-mode: lax
          files: ["**/features/**", "!$test"]
          allow: [proofmark/drivers/process, proofmark/drivers/sourcemap]
          deny:
            - { pkg: proofmark/server, desc: features never import the doors }
            - { pkg: proofmark/features/live, desc: only the doors import live }
            - { pkg: proofmark/drivers/, desc: features see only the contract and drivers/process }
        engine:
          list-mode: lax
          files: ["**/features/**", "!**/features/live/**", "!$test"]
          deny:
            - { pkg: proofmark/features/engine, desc: only the doors and live import the engine }
        doors:
          list-mode: lax
          files: ["**/server/**", "!**/server/cmd/**", "!**/server/e2e/**", "!$test"]
          allow:
            - proofmark/features/engine
            - proofmark/features/live
            - proofmark/features/config
            - proofmark/features/workspace
            - proofmark/features/charset
            - proofmark/features/bug
            - proofmark/features/jsonedit
            - proofmark/drivers/process
          deny:
            - { pkg: proofmark/features, desc: the doors call the engine and hold no rules }
            - { pkg: proofmark/drivers/, desc: only main lists the drivers }
        agents:
          list-mode: lax
          files: ["**/server/**", "!**/server/cmd/**", "!**/server/e2e/**", "!**/server/agents/**", "!$test"]
          allow: [proofmark/server/agents/merge]
          deny:
            - { pkg: proofmark/server/agents/, desc: only main lists the agents }
        toolchains:
          list-mode: lax
          files: ["**/features/**", "!**/features/toolchains/**", "!$test"]
          allow: [proofmark/features/toolchains/discover, proofmark/features/toolchains/output, proofmark/features/toolchains/shell]
          deny:
            - { pkg: proofmark/features/toolchains/, desc: only main lists the toolchains }
        git:
          list-mode: lax
          files: ["$all", "!**/features/snapshot/**"]
          deny:
            - { pkg: github.com/go-git, desc: only features/snapshot imports go-git }

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [proofmark]
