// Package config reads and edits Proofmark's settings.
//
// There are three layers: the user's, the project's and the project's local
// one. Under Proofmark's own file in each lie the IronBee and Z Engine files of
// the same layer, which are read in place and never written. A higher file
// replaces a lower one's value; checks, apps, params and models merge by name.
//
// Each setting is declared once, in settings.go. Validation, defaults, trust,
// the JSON Schema and the table in docs/reference/settings.md all come from there.
//
// What Load returns is safe to act on: until the workspace is trusted, its own
// files cannot name a command, a program, an endpoint or a file outside it.
// Load runs on every hook, so it starts no process and keeps no cache.
package config
