package sink

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"roadstream/event"
	"roadstream/internal/logic/words"
	"roadstream/internal/media/address"
	"roadstream/internal/store/eventdb"
	"roadstream/internal/store/eventfile"
)

// formats has a row for each kind of target, by its file extension or URL scheme.
var formats = map[string]format{
	"-":        {open: openStdout},
	"http://":  {open: openWebhook},
	"https://": {open: openWebhook},
	"mqtt://":  {open: openMQTT},
	"mqtts://": {open: openMQTT},
	".jsonl":   {open: jsonLines.open, holdsLiveRun: jsonLines.holdsLiveRun, setups: jsonLines.setups, rotates: true},
	".msgpack": {open: msgpackMessages.open, holdsLiveRun: msgpackMessages.holdsLiveRun, setups: msgpackMessages.setups, rotates: true},
	".sqlite":  {open: openDatabases, holdsLiveRun: databaseHoldsLiveRun, setups: eventdb.Setups},
	".txt":     {open: openDumpFiles, rotates: true},
}

type format struct {
	// open checks a target, and changes nothing that is there.
	open func(target string, options Options) (Target, error)
	// holdsLiveRun is set for every file of events, and for nothing else.
	holdsLiveRun func(path string, rotation Rotation) bool
	// setups visits the first event of each run that can be read. It is set with holdsLiveRun.
	setups func(path string, visit func(*event.Event))
	// rotates is set if open heeds Options.Rotation, by following it or by refusing it.
	rotates bool
}

func openTarget(target string, options Options) (Target, error) {
	form := target
	if IsFile(target) {
		form = extension(target)
	} else if scheme, _, isURL := strings.Cut(target, "://"); isURL {
		form = strings.ToLower(scheme) + "://"
	}
	format, known := formats[form]
	if !known {
		return Target{}, &FormError{target}
	}
	return format.open(target, options)
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// IsEventsFile reports whether a path is named as a file of events.
func IsEventsFile(path string) bool { return formats[extension(path)].holdsLiveRun != nil }

// HoldsLiveRun reports whether a live run began in a file of events, or in its segments if it
// rotates. It cannot tell of a dump, whose lines name no run.
func HoldsLiveRun(path string, rotation Rotation) bool {
	return IsEventsFile(path) && formats[extension(path)].holdsLiveRun(path, rotation)
}

// IsFile reports whether a target is a path, which may hold {source}.
func IsFile(target string) bool { return target != "-" && !address.IsURL(target) }

// Rotates reports whether a target heeds a Rotation.
func Rotates(target string) bool { return IsFile(target) && formats[extension(target)].rotates }

// IsDatabase reports whether a path is that of an SQLite target.
func IsDatabase(path string) bool { return eventfile.IsDatabase(path) }

// FormError says that a target is of no known kind.
type FormError struct{ Target string }

func (e *FormError) Error() string {
	if address.IsURL(e.Target) {
		return fmt.Sprintf("cannot post to %s: write http, https, mqtt or mqtts://USER:PASSWORD@HOST/PATH, and percent-encode any of / ? # %% in a password", address.Redact(e.Target))
	}
	extensions := slices.DeleteFunc(slices.Sorted(maps.Keys(formats)), func(form string) bool { return form[0] != '.' })
	return fmt.Sprintf("cannot tell what to write to %q: use -, an HTTP or MQTT URL, or a name that ends in %s", e.Target, words.List(extensions, "or"))
}
