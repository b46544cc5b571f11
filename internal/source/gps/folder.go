package gps

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"roadstream/internal/support/textfile"
)

const maxFileBytes = 256 << 20

var extensions = []string{".gpx", ".nmea", ".nma", ".gps"}

// folder is the track files in one folder.
type folder struct {
	names []string
	owned map[string]bool // the names, in lower case, that its videos' own tracks may have
	logs  map[string]*log // nil for a file that is of no use
}

func (r *Reader) folder(path string) *folder {
	if r.folders[path] == nil {
		found := &folder{owned: map[string]bool{}, logs: map[string]*log{}}
		entries, err := os.ReadDir(path)
		if err != nil {
			r.warn("a folder cannot be searched for GPS tracks", "error", err)
		}
		var others []string
		for _, entry := range entries {
			name := entry.Name()
			// macOS leaves a ._ file beside each one that it copies to a card.
			if !entry.IsDir() && !strings.HasPrefix(name, "._") && slices.Contains(extensions, strings.ToLower(filepath.Ext(name))) {
				found.names = append(found.names, name)
			} else {
				others = append(others, name)
			}
		}
		for _, other := range others {
			for _, wanted := range trackNames(other) {
				found.owned[wanted] = true
			}
		}
		r.folders[path] = found
	}
	return r.folders[path]
}

// beside returns the track in a file that is named after the video.
func (r *Reader) beside(video Video) *Track {
	dir, wanted := filepath.Dir(video.Path), trackNames(filepath.Base(video.Path))
	for _, name := range r.folder(dir).names {
		if !slices.Contains(wanted, strings.ToLower(name)) {
			continue
		}
		if found := r.load(dir, name); found != nil {
			track := found.of(video, "GPS in "+name)
			agreed := track.start.IsZero() || track.start.Sub(video.Start).Abs() <= 2*time.Second
			if !agreed && video.Duration > 0 && found.span() > video.Duration+60 {
				r.warn("a GPS track is much longer than its video, and is taken to begin with it; if it does not, give --timezone or --start-time",
					"path", filepath.Join(dir, name))
			}
			return track
		}
	}
	return nil
}

// trackNames returns, in lower case, the names that a video's own track may have.
func trackNames(video string) (names []string) {
	video = strings.ToLower(video)
	stem := strings.TrimSuffix(video, filepath.Ext(video))
	for _, extension := range extensions {
		names = append(names, stem+extension, video+extension)
	}
	// BlackVue's cameras share one file: 20260301_093000_N.gps goes with …_NF.mp4 and …_NR.mp4.
	if last := len(stem) - 1; last > 0 && strings.ContainsAny(stem[last:], "frio") {
		names = append(names, stem[:last]+".gps")
	}
	return names
}

// inFolder returns the track in a folder that covers the most of a video's time.
func (r *Reader) inFolder(dir string, video Video) (best *Track) {
	most, unused := 0, false
	for _, name := range r.folder(dir).names {
		found := r.load(dir, name)
		if found == nil || found.epoch.IsZero() {
			continue
		}
		unused = unused || !r.folder(dir).owned[strings.ToLower(name)]
		track := &Track{log: found, source: "GPS in " + name, origin: video.Start.Sub(found.epoch).Seconds()}
		if seconds := track.covered(video.Duration); seconds > most {
			best, most = track, seconds
		}
	}
	switch {
	case best != nil || !unused:
	case video.Start.IsZero():
		r.warn("a video has no time, so the GPS tracks in its folder cannot be matched to it; name a track after it, or give --start-time", "folder", dir)
	default:
		r.warn("no GPS track in the folder covers the time of some videos; if one should, check --timezone", "folder", dir)
	}
	return best
}

func (r *Reader) load(dir, name string) *log {
	logs := r.folder(dir).logs
	if found, read := logs[name]; read {
		return found
	}
	path := filepath.Join(dir, name)
	found, err := readFile(path)
	switch {
	case found == nil:
		r.warn("a GPS track cannot be used", "path", path, "error", err)
	case err != nil:
		r.warn("part of a GPS track is left out", "path", path, "error", err)
	}
	logs[name] = found
	return found
}

func readFile(path string) (*log, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // to open a pipe would wait for ever
		return nil, errors.New("it is not a regular file")
	}
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	return parse(text)
}

// parse goes by the text, since .gps may be either format. It may return both the fixes that could
// be read, and the fault in the rest.
func parse(text string) (found *log, err error) {
	switch text = strings.TrimSpace(text); {
	case text == "":
		return nil, errors.New("it is empty")
	case text[0] == '<':
		found, err = parseGPX(text)
	default:
		found, err = parseNMEA(text)
	}
	if found == nil && err == nil {
		err = errors.New("it holds no fix, as when the receiver sees no satellites")
	}
	return found, err
}

// faults keeps the first of a file's faults, and counts the others.
type faults struct {
	first error
	count int
}

func (f *faults) add(line int, err error) {
	if f.count++; f.count == 1 {
		f.first = fmt.Errorf("line %d: %w", line, err)
	}
}

func (f *faults) err() error {
	if f.count > 1 {
		return fmt.Errorf("%w (and %d more)", f.first, f.count-1)
	}
	return f.first
}
