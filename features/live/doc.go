// Package live is what an editor follows: a workspace that is looked at again
// and again, the watches that say when to look, and the state of each open file.
//
// Unlike the engine it remembers, so a look costs what has changed since the last.
package live
