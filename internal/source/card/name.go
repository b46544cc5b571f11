package card

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The first two face forwards. A file that names no camera is taken to.
const (
	front    = "front"
	wide     = "wide"
	rear     = "rear"
	interior = "interior"
)

// openpilot's segments are raw streams, which give neither their rate nor their length.
const (
	routeFPS     = 20
	routeSeconds = 60
)

// A name is what a file's path says of it.
type name struct {
	stem    string
	wall    time.Time // the camera's clock, held as if it were UTC; zero if the name has none
	utc     bool      // and it is
	counter int       // the number after the time

	recording string // what the chapters of one recording share
	chapter   int
	route     bool // the recording is openpilot's

	camera  string
	guessed bool // from a letter whose meaning varies
	kind
	steady  bool // in real time, though it is parking
	preview bool
	sei     bool // the position is in the video stream

	maker *maker // nil if the name is of no make in particular

	vehicle string // its folder, less those that a camera sorts its files into
}

// kind is how a file differs from an ordinary recording.
type kind struct {
	small   bool // a low-resolution twin
	parking bool
	lapse   bool // a time-lapse
	event   bool // saved for a knock, or by a button
}

var (
	letters = regexp.MustCompile(`\pL+`)
	digits  = regexp.MustCompile(`\d+`)
	// A code is a camera's letter, with the kind of recording before it or the quality after it: F, NF, FH.
	code        = regexp.MustCompile(`^([A-Z]?)([FRIABCOT])([HLS]?)$`)
	codeCameras = map[string]string{"F": front, "A": front, "R": rear, "I": interior}
	cameraWords = map[string]string{
		"front": front, "f": front, "rear": rear, "back": rear, "r": rear,
		"interior": interior, "inside": interior, "cabin": interior,
	}
	side = regexp.MustCompile(`(?i)(?:^|[^a-z])((?:left|right)(?:_[a-z]{1,16})?)$`)

	parkingWord = regexp.MustCompile(`(?i)^(?:park(?:ing)?|par?)$`)
	lapseWord   = regexp.MustCompile(`(?i)^(?:(?:time)?lapse|la|tl)$`)
	eventWord   = regexp.MustCompile(`(?i)^(?:ro|ev|evt|events?|man|lock(?:ed)?|protect(?:ed)?|emergency|emr|sos|manual|saved(?:clips)?)$`)
	smallWord   = regexp.MustCompile(`(?i)^(?:low|small|sub|thumb|lrv|lrf)$`)
	plainWord   = regexp.MustCompile(`(?i)^(?:dcim|movies?|videos?|norm(?:al)?|cont|rec|record|motion|(?:recent|sentry)clips)$`)
)

// parseName reads the path of a file within the folder that the user gave. A route's folder, or a camera's, says as
// much when it is that one.
func parseName(given root, path string) name {
	path = filepath.Join(given.name, path)
	extension := filepath.Ext(path)
	bare := strings.TrimSuffix(path, extension)
	n := name{stem: strings.TrimSuffix(filepath.Base(path), extension)}
	n.note(strings.TrimPrefix(extension, "."))
	folder := filepath.Dir(path)
	if i := slices.IndexFunc(makes, func(m maker) bool { return m.files.MatchString(bare) }); i >= 0 {
		n.maker = &makes[i]
	}
	if n.maker != nil && n.maker.files.SubexpIndex("recording") > 0 {
		folder = n.readChapter(bare)
	} else {
		n.readStem(filepath.Base(folder))
	}
	n.readFolders(strings.Split(folder, string(filepath.Separator)), given.isCameras)
	if n.maker != nil {
		n.readMarks(bare)
	}
	if !n.route {
		n.recording = strings.ToUpper(n.recording)
		return n
	}
	n.stem = n.recording
	if n.wall, _, _ = findTime(n.recording); !n.wall.IsZero() {
		n.wall = n.wall.Add(time.Duration(n.chapter) * routeSeconds * time.Second)
	}
	return n
}

// readChapter returns the folder that the whole recording is in.
func (n *name) readChapter(path string) (folder string) {
	files := n.maker.files
	match := files.FindStringSubmatchIndex(path)
	n.recording = string(files.ExpandString(nil, "$recording", path, match))
	n.chapter = number(string(files.ExpandString(nil, "$chapter", path, match)))
	return filepath.Clean(path[:match[0]])
}

func (n *name) readMarks(path string) {
	kinds := map[string][]*bool{
		isLocked: {&n.event}, isTwin: {&n.small}, isLapse: {&n.lapse}, isParked: {&n.parking, &n.steady},
		isPreview: {&n.preview}, isRoute: {&n.route}, inUTC: {&n.utc}, hasSEI: {&n.sei},
	}
	for _, m := range n.maker.marks {
		match := m.pattern.FindStringSubmatchIndex(path)
		if match == nil {
			continue
		}
		for _, kind := range kinds[m.means] {
			*kind = true
		}
		if kinds[m.means] == nil {
			n.camera = string(m.pattern.ExpandString(nil, m.means, path, match))
		}
	}
}

// readStem reads what most makes have in common. The time and the camera that it finds are part of a file's
// ID, so it must go on finding the same: what is learnt of a make belongs in [makes].
func (n *name) readStem(parent string) {
	var before, after string
	n.wall, before, after = findTime(n.stem)
	if n.wall.IsZero() {
		// Without a time, only the end of a name is a camera: not so in "rear-end crash".
		words := letters.FindAllString(n.stem, -1)
		if len(words) == 0 || !strings.HasSuffix(n.stem, words[len(words)-1]) {
			return
		}
		n.readCamera(words[len(words)-1], len(words[len(words)-1]) == 1 && digits.MatchString(n.stem))
		if len(words) == 1 && n.camera != "" {
			n.wall, _, _ = findTime(parent)
		}
		return
	}
	n.utc = after == "Z" || strings.HasPrefix(after, "Z_") || strings.HasPrefix(after, "Z-")
	n.counter = number(digits.FindString(after))
	for _, word := range letters.FindAllString(before, -1) {
		n.note(word)
		n.readCamera(word, false)
	}
	for _, word := range letters.FindAllString(after, -1) {
		n.note(word)
		n.readCamera(word, true)
	}
	if match := side.FindStringSubmatch(after); match != nil {
		n.camera = strings.ToLower(match[1])
	}
}

func (n *name) readCamera(word string, orCode bool) {
	match := code.FindStringSubmatch(word)
	if match == nil || !orCode {
		n.camera = cmp.Or(cameraWords[strings.ToLower(word)], n.camera)
		n.parking = n.parking || orCode && word == "P"
		return
	}
	n.camera = cmp.Or(codeCameras[match[2]], strings.ToLower(match[2]))
	n.guessed = match[2] == "A" || len(n.camera) == 1
	n.parking = n.parking || match[1] == "P"
	n.event = n.event || match[1] == "E" || match[1] == "M"
	n.small = n.small || match[3] == "L" || match[3] == "S"
}

// note reports whether a word names a kind of recording.
func (n *name) note(word string) bool {
	switch {
	case parkingWord.MatchString(word):
		n.parking = true
	case lapseWord.MatchString(word):
		n.lapse = true
	case eventWord.MatchString(word):
		n.event = true
	case smallWord.MatchString(word):
		n.small = true
	default:
		return plainWord.MatchString(word)
	}
	return true
}

// findTime looks for a year, month, day, hour, minute and second, however they are punctuated. It
// also returns the text around them.
func findTime(text string) (wall time.Time, before, after string) {
	runs := digits.FindAllStringIndex(text, -1)
	for _, layout := range []string{"20060102150405", "060102150405"} {
		date := len(layout) - len("150405")
		for first := range runs {
			stamp, parted := "", false
			for i, run := range runs[first:] {
				parted = parted || len(stamp) == date
				stamp += text[run[0]:run[1]]
				if len(stamp) == len(layout)+3 && run[1]-run[0] >= len("150405000") { // with milliseconds
					stamp = stamp[:len(layout)]
				}
				if len(stamp) < len(layout) {
					continue
				}
				// Twelve digits in a row are as likely to be a serial number.
				wall, err := time.Parse(layout, stamp)
				if err == nil && (parted || i == 0 && date == 8) && wall.Year() >= 1970 && wall.Year() < 2100 {
					return wall, text[:runs[first][0]], text[run[1]:]
				}
				break
			}
		}
	}
	return time.Time{}, "", ""
}

func number(text string) int {
	n, _ := strconv.Atoi(text) // none is 0
	return n
}

// SetAside reports whether the camera saved the file for an event, and so perhaps in a folder of its own.
func (n name) SetAside() bool { return n.event }

// IsLapse reports whether the file seems to be a time-lapse.
func (n name) IsLapse() bool { return n.lapse }

// HasSEI reports whether the camera is of a make that writes its position into the video stream.
func (n name) HasSEI() bool { return n.sei }

// series is equal for the files of one camera.
func (n name) series() string { return n.vehicle + "\x00" + n.camera }
