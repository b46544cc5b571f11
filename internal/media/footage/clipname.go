package footage

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"roadstream/event"
	"roadstream/internal/support/output"
)

// A ClipName is all that must be known of a camera's clip, so that nothing has to be written once it is whole.
// Users keep such files, so its form must not change.
type ClipName struct {
	Source   string // as far as a file's name can hold it
	Time     time.Time
	Severity event.Severity // of its worst incident
	Run      string
	Offset   float64 // of its first frame
}

const clipTime = "20060102T150405Z"

var clipPattern = regexp.MustCompile(`^(.+)_(\d{8}t\d{6}z)_(low|high|critical)_([a-z0-9]+)_(-?\d+\.\d{6})s\.mkv$`)

func (n ClipName) String() string {
	return fmt.Sprintf("%s_%s_%s_%s_%.6fs.mkv", output.Slug(n.Source), n.Time.UTC().Format(clipTime), n.Severity, n.Run, n.Offset)
}

// ParseClipName reports whether a path is named as a clip is.
func ParseClipName(path string) (ClipName, bool) {
	parts := clipPattern.FindStringSubmatch(nameOf(path))
	if parts == nil {
		return ClipName{}, false
	}
	began, badTime := time.Parse(clipTime, strings.ToUpper(parts[2]))
	offset, badOffset := strconv.ParseFloat(parts[5], 64)
	return ClipName{parts[1], began, event.Severity(parts[3]), parts[4], offset}, badTime == nil && badOffset == nil
}

// id stands for a file's ID. It holds while the clip grows, and when its severity is raised.
func (n ClipName) id() string { return fmt.Sprintf("clip %s %.6f", n.Run, n.Offset) }
