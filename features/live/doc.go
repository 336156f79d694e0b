// Package live keeps an editor's view of a workspace up to date. A [Follower] watches for changes
// and computes a new [State]; a [Buffer] says what that means for one open file.
//
// Unlike the engine it caches, so a refresh costs only as much as has changed since the last.
package live
