package gps

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
)

// As in "[Doc12] GPSLatitude: 33.1". Newer versions number the fixes of one sample Doc12-1, Doc12-2…
var tagPattern = regexp.MustCompile(`^\[(Main|Doc\d+)[-\d]*\]\s+(\w+)\s*: (.*)`)

// sample is the tags of one piece of a video's timed metadata. It may hold many fixes.
type sample map[string][]string

// value returns a tag's value for fix i. One that is given once holds for them all.
func (s sample) value(tag string, i int) string {
	if values := s[tag]; len(values) > 0 {
		return values[min(i, len(values)-1)]
	}
	return ""
}

// parseTags reads what ExifTool printed for one video. It returns nil if that holds no fix.
func parseTags(answer string) (*log, error) {
	samples := map[string]sample{}
	var order []string
	dated := true
	for line := range strings.Lines(answer) {
		match := tagPattern.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		name, tag, value := match[1], match[2], match[3]
		if tag == "Warning" && strings.Contains(value, "will be wrong") { // some makers encrypt their fixes
			return nil, fmt.Errorf("ExifTool says: %s", value)
		}
		if tag == "Warning" && strings.Contains(value, "Approximating GPSDateTime") { // from the header, which is not GPS
			dated = false
		}
		if samples[name] == nil {
			samples[name] = sample{}
			order = append(order, name)
		}
		samples[name][tag] = append(samples[name][tag], value)
	}
	version := number(samples["Main"].value("ExifToolVersion", 0))
	// Main's position is as a rule only where the video began. In AVCHD, it is the first of the fixes.
	mainIsFirst := samples["Main"]["GPSTimeStamp"] != nil && samples["Doc1"]["GPSTimeStamp"] != nil && samples["Doc1"]["SampleTime"] == nil
	var fixes []fix
	for _, name := range order {
		if name != "Main" || mainIsFirst {
			fixes = append(fixes, samples[name].fixes(version, dated)...)
		}
	}
	if slices.ContainsFunc(fixes, func(f fix) bool { return !(math.Abs(f.at) < 1e9) }) {
		return timedLog(fixes), nil
	}
	return syncedLog(fixes), nil
}

func (s sample) fixes(version float64, dated bool) []fix {
	fixes := make([]fix, min(len(s["GPSLatitude"]), len(s["GPSLongitude"])))
	for i := range fixes {
		f := newFix(s.degrees("GPSLatitude", "S", i), s.degrees("GPSLongitude", "W", i))
		f.void = f.void || number(s.value("GPSMeasureMode", i)) < 2 || s.value("GPSStatus", i) == "V"
		f.Speed, f.Heading = number(s.value("GPSSpeed", i))*s.speedUnit(version), number(s.value("GPSTrack", i))
		var into float64
		if seconds := number(s.value("SampleDuration", 0)); seconds > 0 && seconds < 1e6 {
			into = seconds * float64(i) / float64(len(fixes))
		}
		f.at = number(s.value("SampleTime", 0)) + into
		if dated {
			f.time = s.time(i, into)
		}
		fixes[i] = f
	}
	return fixes
}

// degrees allows for the layouts that have no sign, but a tag for the side.
func (s sample) degrees(tag, negative string, i int) float64 {
	value := number(s.value(tag, i))
	if strings.HasPrefix(s.value(tag+"Ref", i), negative) {
		return -math.Abs(value)
	}
	return value
}

func (s sample) time(i int, into float64) time.Time {
	parsed := parseTime(s.value("GPSDateTime", i), "2006:01:02 15:04:05")
	if len(s["GPSDateTime"]) == 1 && !parsed.IsZero() {
		return parsed.Add(duration(into))
	}
	return parsed
}

// speedUnit is in m/s.
func (s sample) speedUnit(version float64) float64 {
	switch reference := s.value("GPSSpeedRef", 0); {
	case s["GPSSpeed3D"] != nil && version < 13.04: // until then, ExifTool left a GoPro's speed as it was stored
		return 1
	case reference == "M":
		return 0.44704
	case reference == "N":
		return knot
	}
	return 1 / 3.6
}
