// Package protocol holds the types that Proofmark stores and publishes: the records of the journal,
// the fields of --json output, and what passes between the engine and the command line, the hook
// and the servers. It imports only the standard library and holds no rules. Package judge defines
// the terms that the comments use.
//
// JSON names here are a contract. Add fields; never rename or remove one. Some therefore differ
// from their Go names. Paths are relative to the workspace and use forward slashes unless a field
// says otherwise.
package protocol

// FormatVersion is written into every stored record.
const FormatVersion = 1
