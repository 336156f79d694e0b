// Package cycles makes the calls of a cycle, keeps them as scenarios, and
// replays those with no model.
//
// It checks a call's arguments, gives each driver one call at a time, and turns
// a result into evidence that holds no secret, dated by the snapshots around the
// call. It knows nothing of sessions or badges: the engine says where the
// evidence goes, and the judge weighs it.
package cycles
