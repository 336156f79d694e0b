// Package cycles passes an agent's tool calls to the drivers, saves them as scenarios, and replays
// those without a model.
//
// It validates a call's arguments and gives each driver one call at a time. It turns a result into
// evidence, with secrets removed and the snapshots from before and after the call. It knows nothing
// of sessions or badges: the engine says where the evidence goes, and the judge decides what it
// proves.
package cycles
