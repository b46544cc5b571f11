package gps

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

var extensions = []string{".gpx", ".nmea", ".nma", ".gps"}

// folder is the track files in one folder.
type folder struct {
	names   []string
	byName  map[string][]string // by their lower case
	gpsData []string            // those that are 70mai's
	owned   map[string]bool     // those that are named after a video
	logs    map[string]*log     // nil for a file that is of no use

	// These are set once all the files have been read.
	byHour map[int64][]string // the files that have a fix in each hour since 1970
	spare  bool               // one has times, and is no video's own
}

func (r *Reader) folder(path string) *folder {
	if r.folders[path] != nil {
		return r.folders[path]
	}
	found := &folder{byName: map[string][]string{}, owned: map[string]bool{}, logs: map[string]*log{}}
	entries, err := os.ReadDir(path)
	if err != nil {
		r.warn("a folder cannot be searched for GPS tracks", "error", err)
	}
	var others []string
	for _, entry := range entries {
		switch name, lower := entry.Name(), strings.ToLower(entry.Name()); {
		case entry.IsDir() || strings.HasPrefix(name, "._"): // macOS leaves one beside each file that it copies to a card
		case gpsDataName.MatchString(name):
			found.names, found.gpsData = append(found.names, name), append(found.gpsData, name)
		case slices.Contains(extensions, filepath.Ext(lower)):
			found.names, found.byName[lower] = append(found.names, name), append(found.byName[lower], name)
		default:
			others = append(others, name)
		}
	}
	for _, other := range others {
		for _, name := range found.namedAfter(other) {
			found.owned[name] = true
		}
	}
	r.folders[path] = found
	return found
}

func (f *folder) namedAfter(video string) (names []string) {
	for _, wanted := range trackNames(video) {
		names = append(names, f.byName[wanted]...)
	}
	slices.Sort(names)
	return names
}

// beside returns the track in a file that is named after the video.
func (r *Reader) beside(video Video) *Track {
	dir := filepath.Dir(video.Path)
	for _, name := range r.folder(dir).namedAfter(filepath.Base(video.Path)) {
		r.causes[video.Path] = name + " cannot be used"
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

// inGPSData returns the rows that name a 70mai video, or else those of its time. The videos are up to two
// folders below the file, which some cameras hide.
func (r *Reader) inGPSData(video Video) *Track {
	key := keyOf(filepath.Base(video.Path))
	path, err := filepath.Abs(video.Path)
	if key == "" || err != nil {
		return nil
	}
	for range 3 {
		path = filepath.Dir(path)
		for _, dir := range []string{path, filepath.Join(path, ".GPS")} {
			if _, err := os.Stat(dir); err != nil || r.folder(dir).gpsData == nil {
				continue
			}
			r.causes[video.Path] = "its card's GPSData file has no fix for it"
			var fixes []fix
			var source string
			for _, name := range r.folder(dir).gpsData { // a video may run on from one into the next
				if found := r.load(dir, name); found != nil && found.byVideo[key] != nil {
					fixes, source = append(fixes, found.byVideo[key]...), cmp.Or(source, name)
				}
			}
			if own := timedLog(fixes); own != nil {
				return own.of(video, "GPS in "+source)
			}
			return r.inFolder(dir, video)
		}
	}
	return nil
}

// byTime looks in a video's folder, and in the one above if the camera has set the video aside.
func (r *Reader) byTime(video Video) *Track {
	dir := filepath.Dir(video.Path)
	if track := r.inFolder(dir, video); track != nil || !video.SetAside {
		return track
	}
	return r.inFolder(filepath.Dir(dir), video)
}

// inFolder returns the track in a folder that covers the most of a video's time.
func (r *Reader) inFolder(dir string, video Video) (best *Track) {
	folder, most := r.indexed(dir), 0
	var names []string
	// The hour on each side allows for a logger that pauses.
	for hour := hourOf(video.Start) - 1; hour <= hourOf(video.Start.Add(duration(min(video.Duration, maxCovered))))+1; hour++ {
		names = append(names, folder.byHour[hour]...)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		found := folder.logs[name]
		track := &Track{log: found, source: "GPS in " + name, origin: video.Start.Sub(found.epoch).Seconds()}
		if seconds := track.covered(video.Duration); seconds > most {
			best, most = track, seconds
		}
	}
	switch {
	case best != nil || !folder.spare:
	case video.Start.IsZero():
		r.causes[video.Path] = "it has no time to match the GPS tracks in " + dir + " by; name a track after it, or give --start-time"
	default:
		r.causes[video.Path] = "no GPS track in " + dir + " covers its time; if one should, check the camera's clock and --timezone"
	}
	return best
}

func hourOf(at time.Time) int64 { return at.Unix() / 3600 }

// indexed reads all of a folder's tracks.
func (r *Reader) indexed(dir string) *folder {
	folder := r.folder(dir)
	if folder.byHour != nil {
		return folder
	}
	folder.byHour = map[int64][]string{}
	for _, name := range folder.names {
		found := r.load(dir, name)
		if found == nil || found.epoch.IsZero() {
			continue
		}
		folder.spare = folder.spare || !folder.owned[name]
		for _, f := range found.fixes {
			hour := hourOf(found.epoch.Add(duration(f.at)))
			if known := folder.byHour[hour]; len(known) == 0 || known[len(known)-1] != name {
				folder.byHour[hour] = append(known, name)
			}
		}
	}
	return folder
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
