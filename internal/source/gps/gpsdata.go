package gps

import (
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"
	"time"
)

// A 70mai camera keeps the fixes of all its videos in files such as GPSData000001.txt, at the top of its card.
var (
	gpsDataName = regexp.MustCompile(`(?i)^GPSData.*\.txt$`)
	// gpsDataKey is the part of a video's name that its other cameras share, and that locking it does not change.
	gpsDataKey = regexp.MustCompile(`^[A-Za-z]{2}(\d{8}-\d{6}(?:-\d+)?)`)
)

// gpsDataBehind is how far the camera's Unix times are behind UTC, wherever it is.
const gpsDataBehind = 8 * time.Hour

// parseGPSData reads rows of time, A or V, latitude, longitude, heading, speed, three accelerations and the video.
func parseGPSData(text io.Reader) (*log, error) {
	var all []fix
	var bad faults
	byVideo := map[string][]fix{}
	err := eachLine(text, func(number int, line string) {
		// $V02 begins each session. A file that was made at its full size has gSeekPos, and padding.
		if line = strings.Trim(line, " \t\x00"); line == "" || line[0] == '$' || strings.HasPrefix(line, "gSeekPos") {
			return
		}
		fields := strings.Split(line, ",")
		f, err := gpsDataFix(fields)
		if err != nil {
			bad.add(number, err)
			return
		}
		all = append(all, f)
		if key := keyOf(strings.TrimSpace(fields[9])); key != "" {
			byVideo[key] = append(byVideo[key], f)
		}
	})
	found := timedLog(all)
	if found != nil {
		found.byVideo = byVideo
	}
	return found, errors.Join(err, bad.err())
}

func keyOf(video string) string {
	if match := gpsDataKey.FindStringSubmatch(video); match != nil {
		return match[1]
	}
	return ""
}

func gpsDataFix(fields []string) (fix, error) {
	if len(fields) < 10 {
		return fix{}, errors.New("the row does not have ten fields, with commas between them")
	}
	seconds, status, lat, lon := number(fields[0]), strings.TrimSpace(fields[1]), number(fields[2]), number(fields[3])
	switch {
	case !(math.Abs(seconds) < 1<<33) || strings.ContainsAny(fields[0], "eE"): // which a spreadsheet has rounded
		return fix{}, fmt.Errorf("%.30q is not a time in seconds, such as 1772357400", fields[0])
	case status != "A" && status != "V":
		return fix{}, fmt.Errorf("the status is %.30q, and not A or V", status)
	case status == "A" && !(math.Abs(lat) <= 90 && math.Abs(lon) <= 180):
		return fix{}, fmt.Errorf("%.30q, %.30q is not a position in decimal degrees", fields[2], fields[3])
	}
	f := newFix(lat, lon)
	f.void = f.void || status == "V"
	f.Heading, f.Speed = number(fields[4])/100, number(fields[5])/100
	// A receiver that has just started knows its place before it knows the time.
	if at := time.Unix(int64(seconds), 0).Add(gpsDataBehind).UTC(); at.Year() >= 2010 {
		f.time = at
	}
	return f, nil
}
