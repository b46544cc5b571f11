package wire

import (
	"strings"

	"roadstream/event"
)

// storedDetails are the words of the releases that stored no cause. They must not follow today's messages.
var storedDetails = []struct {
	state event.State
	words string
	cause event.Cause
}{
	{event.Gap, "detect failed: ", event.WorkerFailed},
	{event.Gap, "correct failed: ", event.WorkerFailed},
	{event.Gap, "stale: ", event.Stale},
	{event.Gap, "the pipeline was behind", event.Shed},
	{event.Gap, "there is no footage here", event.Unrecorded},
	{event.Failed, "the footage could not be read", event.Unreadable},
	{event.Failed, "interrupted before the end", event.Interrupted},
	{event.Failed, "another run has taken its place", event.Replaced},
	{event.Failed, "its import was left unfinished", event.Abandoned},
	{event.Failed, "ingest stopped without ending the run", event.Orphaned},
	{event.Failed, "tube's snapshot of the run was damaged", event.SnapshotLost},
	{event.Failed, "changed during the run", event.SettingsChanged},
	{event.Failed, "a clip is too large for one message", event.TooLarge},
}

// CauseOf returns the cause of a stored status. Only if an earlier release wrote that does it read the detail.
func CauseOf(state event.State, cause event.Cause, detail string) event.Cause {
	if cause != "" || state != event.Gap && state != event.Failed {
		return cause
	}
	for _, stored := range storedDetails {
		if stored.state == state && strings.Contains(detail, stored.words) {
			return stored.cause
		}
	}
	return event.Damage
}
