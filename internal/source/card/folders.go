package card

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	// camerasFolder ends a path that only a camera would make.
	camerasFolder = regexp.MustCompile(`(?:^|/)(?:DCIM(?:/.*)?|RO|EMR|EVT|SavedClips)$`)
	// ordinaryFolder is where a camera keeps its ordinary recordings, or all of them.
	ordinaryFolder = regexp.MustCompile(`(?i)^(?:dcim|movie|record|norm(?:al)?|[a-z]+_norm|cont_rec|(?:recent|sentry)clips)$`)
	dcfFolder      = regexp.MustCompile(`^\d{3}[0-9A-Z_]{5}$`)                                            // such as 100GOPRO
	dayFolder      = regexp.MustCompile(`^(?:19|20)\d\d\D?\d\d\D?\d\d(?:\D?\d\d\D?\d\d(?:\D?\d\d)?Z?)?$`) // with any time, but no other text
)

// A root is the folder that the user gave.
type root struct {
	name      string
	isCameras bool
}

func rootAt(folder string) root {
	folder, _ = filepath.Abs(folder)
	beside, _ := os.ReadDir(filepath.Dir(folder)) // what cannot be read is no sign of a camera
	return root{filepath.Base(folder), camerasFolder.MatchString(folder) ||
		slices.ContainsFunc(beside, func(entry os.DirEntry) bool { return ordinaryFolder.MatchString(entry.Name()) })}
}

// readFolders keeps apart the files of folders that it does not know, which may be those of two vehicles.
//
// People too have folders called "saved", "events" or "LA". So such a word gives no kind to the files if it names the
// root, or if a card or a folder of the user's own lies within it, unless a camera has surely made it.
func (n *name) readFolders(folders []string, isCameras bool) {
	var own []string
	byName := n.kind
	for i, folder := range folders {
		isCameras = isCameras || camerasFolder.MatchString(folder)
		if ordinaryFolder.MatchString(folder) {
			n.kind = byName
		}
		if n.readFolder(folder) {
			if i == 0 && !isCameras {
				n.kind = byName
			}
			continue
		}
		if own = append(own, folder); !isCameras && letters.MatchString(folder) {
			n.kind = byName
		}
	}
	n.vehicle = filepath.Join(own...)
}

// readFolder takes in a folder that a camera might sort its files into, and reports whether it is one.
func (n *name) readFolder(folder string) bool {
	if folder == "." || dcfFolder.MatchString(folder) || dayFolder.MatchString(folder) ||
		n.maker != nil && n.maker.folders != nil && n.maker.folders.MatchString(folder) {
		return true
	}
	noted, words := *n, letters.FindAllString(folder, -1)
	unknown := slices.ContainsFunc(words, func(word string) bool {
		camera := cameraWords[strings.ToLower(word)]
		if camera != "" && (noted.camera == "" || noted.guessed) { // a word says more than such a letter
			noted.camera, noted.guessed = camera, false
		}
		return camera == "" && !noted.note(word)
	})
	if unknown || len(words) == 0 || digits.MatchString(folder) {
		return false
	}
	*n = noted
	return true
}
