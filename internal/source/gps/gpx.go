package gps

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
)

// trackPoint is a trkpt. GPX 1.0 has a speed and a course. In 1.1, apps put them in extensions.
type trackPoint struct {
	Lat          string `xml:"lat,attr"`
	Lon          string `xml:"lon,attr"`
	Time         string `xml:"time"`
	Fix          string `xml:"fix"`
	Speed        string `xml:"speed"`
	Course       string `xml:"course"`
	AppSpeed     string `xml:"extensions>speed"`
	AppCourse    string `xml:"extensions>course"`
	GarminSpeed  string `xml:"extensions>TrackPointExtension>speed"`
	GarminCourse string `xml:"extensions>TrackPointExtension>course"`
}

// No track comes near these. They bound the memory that any other file can take.
const (
	maxDepth      = 100
	maxPointBytes = 1 << 20 // or those of any one tag or text
)

// parseGPX reads point by point, so that a file that was cut short gives what it has.
func parseGPX(text io.Reader) (*log, error) {
	allowance := &io.LimitedReader{R: text}
	decoder := xml.NewDecoder(allowance)
	// The text is UTF-8 by now, whatever it declares. A bare & in a track's name is no reason to refuse it.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	decoder.Strict = false
	var fixes []fix
	var bad faults
	for depth := 0; ; {
		var point trackPoint
		allowance.N = maxPointBytes
		token, err := decoder.Token()
		element, _ := token.(xml.StartElement)
		line, _ := decoder.InputPos()
		switch _, ends := token.(xml.EndElement); {
		case element.Name.Local == "trkpt":
			err = decoder.DecodeElement(&point, &element)
		case element.Name.Local != "":
			depth++
		case ends:
			depth--
		}
		if depth > maxDepth || allowance.N == 0 {
			return timedLog(fixes), fmt.Errorf("line %d: a tag is too long, or too deeply nested, for GPX", line)
		}
		if errors.Is(err, io.EOF) && len(fixes)+bad.count == 0 {
			return nil, errors.New("it has no track points (trkpt); a route or waypoints do not say when the car was there")
		}
		if errors.Is(err, io.EOF) {
			return timedLog(fixes), bad.err()
		}
		if err != nil {
			return timedLog(fixes), err
		}
		if element.Name.Local == "trkpt" {
			f, err := point.fix()
			if err != nil {
				bad.add(line, err)
				continue
			}
			fixes = append(fixes, f)
		}
	}
}

func (p trackPoint) fix() (fix, error) {
	lat, lon := number(p.Lat), number(p.Lon)
	if !(math.Abs(lat) <= 90 && math.Abs(lon) <= 180) {
		return fix{}, fmt.Errorf("lat=%.30q lon=%.30q is not a position in decimal degrees", p.Lat, p.Lon)
	}
	f := newFix(lat, lon)
	f.void = f.void || strings.TrimSpace(p.Fix) == "none"
	f.Speed, f.Heading = number(cmp.Or(p.Speed, p.AppSpeed, p.GarminSpeed)), number(cmp.Or(p.Course, p.AppCourse, p.GarminCourse))
	if p.Time == "" {
		return fix{}, errors.New("a point has no time")
	}
	if f.time = parseTime(p.Time, "2006-01-02T15:04:05"); f.time.IsZero() {
		return fix{}, fmt.Errorf("%.40q is not a time such as 2026-03-01T09:30:00Z", p.Time)
	}
	return f, nil
}

// parseTime takes a time without a zone as UTC, as GPX does. It returns zero for what is not a time.
func parseTime(text, layout string) time.Time {
	text, layout = strings.Replace(strings.TrimSpace(text), " ", "T", 1), strings.Replace(layout, " ", "T", 1)
	for _, zone := range []string{"Z07:00", "Z0700", ""} {
		if parsed, err := time.Parse(layout+zone, text); err == nil {
			return parsed.UTC()
		}
	}
	return time.Time{}
}

// number returns NaN for what is not a finite number.
func number(text string) float64 {
	x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsInf(x, 0) {
		return math.NaN()
	}
	return x
}
