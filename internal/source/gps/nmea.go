package gps

import (
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const knot = 1852.0 / 3600 // m/s

// A sentence may follow other text, such as BlackVue's [milliseconds], which are on the camera's clock.
var sentencePattern = regexp.MustCompile(`(?:\[(\d{13})\])?\$([A-Z]{2}(?:RMC|GGA),[^*$]*)(?:\*(\w*))?`)

// parseNMEA reads the RMC sentences. If there are none it reads GGA, which has no date, speed or heading.
func parseNMEA(text io.Reader) (*log, error) {
	var rmc, gga []fix
	var bad faults
	firstStamp, stamped := math.NaN(), true
	err := eachLine(text, func(lineNumber int, line string) {
		if !strings.Contains(line, "$") { // which is far quicker to find than the pattern
			return
		}
		for _, match := range sentencePattern.FindAllStringSubmatch(strings.TrimSpace(line), -1) {
			stamp, body := number(match[1]), match[2]
			f, err := parseSentence(body, match[3])
			if err != nil {
				bad.add(lineNumber, err)
				continue
			}
			if math.IsNaN(firstStamp) {
				firstStamp = stamp
			}
			f.at = (stamp - firstStamp) / 1000
			stamped = stamped && !math.IsNaN(stamp)
			if body[2:5] == "RMC" {
				rmc = append(rmc, f)
			} else {
				gga = append(gga, f)
			}
		}
	})
	switch {
	case err != nil:
		return nil, err
	case len(rmc)+len(gga)+bad.count == 0:
		return nil, errors.New("it is neither GPX, nor NMEA with RMC or GGA sentences")
	case len(rmc) == 0:
		return datelessLog(gga), bad.err()
	case stamped:
		return syncedLog(rmc), bad.err()
	}
	return timedLog(rmc), bad.err()
}

func parseSentence(body, checksum string) (fix, error) {
	var sum byte
	for _, b := range []byte(body) {
		sum ^= b
	}
	if given, err := strconv.ParseUint(checksum, 16, 8); checksum != "" && (err != nil || byte(given) != sum) {
		return fix{}, fmt.Errorf("the checksum is %.8s, and should be %02X", checksum, sum)
	}
	fields := strings.Split(body, ",")
	if len(fields) < 10 {
		return fix{}, errors.New("the sentence is cut short")
	}
	var f fix
	var void bool
	if body[2:5] == "RMC" {
		f, void = position(fields[3:7]), fields[2] != "A"
		f.Speed, f.Heading = number(fields[7])*knot, number(fields[8])
		f.time = parseTime(fields[9]+" "+fields[1], "020106 150405")
	} else {
		f, void = position(fields[2:6]), fields[6] == "0" || fields[6] == ""
		f.time = parseTime("010100 "+fields[1], "020106 150405")
	}
	switch {
	case void:
		f.void = true
	case !(math.Abs(f.Lat) <= 90 && math.Abs(f.Lon) <= 180):
		return fix{}, errors.New("the position is not in degrees and minutes, as in 4807.038,N,01131.000,E")
	case f.time.IsZero():
		return fix{}, errors.New("the time is not hhmmss, or the date is not ddmmyy")
	}
	return f, nil
}

func position(fields []string) fix {
	return newFix(degrees(fields[0], fields[1], "N", "S"), degrees(fields[2], fields[3], "E", "W"))
}

// degrees reads dddmm.mmm.
func degrees(text, side, positive, negative string) float64 {
	x := number(text)
	minutes := math.Mod(x, 100)
	switch {
	case x < 0 || minutes > 60 || side != positive && side != negative:
		return math.NaN()
	case side == negative:
		return -((x-minutes)/100 + minutes/60)
	}
	return (x-minutes)/100 + minutes/60
}

// datelessLog is for fixes that have only a time of day.
func datelessLog(fixes []fix) *log {
	fixes = slices.DeleteFunc(fixes, func(f fix) bool { return f.time.IsZero() })
	for i := 1; i < len(fixes); i++ {
		days := fixes[i-1].time.Sub(fixes[i].time).Round(24 * time.Hour) // past midnight
		fixes[i].time = fixes[i].time.Add(days)
	}
	l := timedLog(fixes)
	if l != nil {
		l.epoch = time.Time{}
	}
	return l
}
