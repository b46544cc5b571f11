package card

import "regexp"

// A maker is what is known of one make of camera, beyond the times and plain words that [name.readStem]
// finds in any name. Patterns are matched against a path without its extension.
type maker struct {
	name string
	// files matches the end of the path. Groups named recording and chapter put files in order without a time.
	files *regexp.Regexp
	// folders matches those that the camera sorts its files into, which drives may therefore cross.
	folders *regexp.Regexp
	// marks say what else a path means, the later over the earlier.
	marks []mark
}

// A mark means a kind of recording, or else names a camera. $1 stands for the pattern's first group.
type mark struct {
	pattern *regexp.Regexp
	means   string
}

// The kinds of recording, as marks give them.
const (
	isLocked  = "locked"
	isTwin    = "twin"
	isLapse   = "time-lapse"
	isParked  = "parked"  // and filmed in real time
	isPreview = "preview" // of the other files in its folder
	isRoute   = "route"   // raw streams of a minute, each in its own folder
	inUTC     = "UTC"
	hasSEI    = "SEI" // which holds the position
)

// makes is tried in order. A row may change a file's camera and kind, and never changes its ID, unless it
// gives a recording. Viofo, BlackVue, Nextbase, Thinkware and 70mai need no row.
var makes = []maker{
	{name: "openpilot", files: ending(`(?P<recording>[^/]+)(?:--|/)(?P<chapter>\d{1,4})/(?-i:[fqed]camera)`), marks: []mark{
		on(``, isRoute), on(`[fq]camera$`, front), on(`ecamera$`, wide), on(`dcamera$`, "driver"), on(`qcamera$`, isTwin),
	}},
	{name: "GoPro", files: ending(`G[HXLP](?P<chapter>\d\d)(?P<recording>\d{4})`)},
	{name: "GoPro, the first chapter", files: ending(`GOPR(?P<recording>\d{4})`)},
	{name: "GoPro, in a loop", files: ending(`G[HXLP](?P<recording>[A-Z]{2})(?P<chapter>\d{4})`)},
	{name: "Tesla", files: ending(`\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d-(?:front|back|left|right)\w*`), marks: []mark{on(``, hasSEI)}},
	{name: "Tesla, an event's summary", files: ending(`\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d/event`), marks: []mark{on(``, isPreview)}},
	{name: "Garmin", files: ending(`GRMN\d+`), marks: []mark{
		on(`\d(?:EVENT|SAVED)/[^/]*$`, isLocked), on(`\dPARKM/[^/]*$`, isParked), on(`\dTLPSE/[^/]*$`, isLapse),
	}},
	{
		name: "Wolfbox", files: ending(`\d{4}_\d\d_\d\d_\d{6}_\d\d_[FIR]`), folders: ending(`(?:front|rear|extra)_(?:norm|emer)`),
		marks: []mark{on(`_02_.$|_emer/[^/]*$`, isLocked)},
	},
	{name: "DDPAI", files: ending(`(?:[GSQ]_)?\d{14}_\d{2,5}(?:_\w+)?`), folders: ending(`\d{3}video`), marks: []mark{
		on(`_\d{4}_A$`, rear), on(`(?:^|/)G_[^/]*$`, isLocked), on(`(?:^|/)[SQ]_\d+_\d+_\d+$`, isLapse), on(`(?:^|/)S_\d+_\d+$`, isTwin),
	}},
	{name: "FitCamX", files: ending(`\d{14}_\d{6}[A-Z]`), folders: ending(`(?:movie|emr)_e`), marks: []mark{
		on(`(?:movie|emr)_e/[^/]*$`, rear), on(`emr_e/[^/]*$`, isLocked),
	}},
	{name: "Vantrue", files: ending(`\d{8}_\d{6}_\d+_[NEP]_[A-D]`), marks: []mark{on(`_E_.$`, isLocked)}},
	{name: "Google Pixel", files: ending(`PXL_\d{8}_\d{6}[^/]*`), marks: []mark{on(``, inUTC)}},
	{name: "Ford, and others that end in a small letter", files: ending(timed + `[-_]?(?-i:[bcdi])`), marks: []mark{
		on(`(.)$`, "$1"), on(`b$`, rear), on(`i$`, interior),
	}},
	{
		name: "SigmaStar, and others with channels", files: ending(`(?:CH0?[1-9][-_]` + timed + `[^/]*|` + timed + `[-_]CH0?[1-9])`),
		folders: ending(`CH\d+`), marks: []mark{
			on(`CH0?(\d)[^/]*$`, "ch$1"), on(`CH0?1[^/]*$`, front), on(`CH0?2[^/]*$`, rear),
		},
	},
}

// timed matches a name up to the end of a time of day, and of any counter after it.
const timed = `[^/]*\d\d\D?\d\d\D?\d\d(?:[-_]\d+)?`

// ending matches the last parts of a path, in any case.
func ending(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?i)(?:^|/)` + pattern + `$`) }

func on(pattern, means string) mark { return mark{regexp.MustCompile(`(?i)` + pattern), means} }
