package card

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var (
	videoExtensions = strings.Fields(".mp4 .mov .m4v .avi .mkv .webm .ts .mts .m2ts .flv .wmv .asf .mpg .mpeg .3gp " +
		".hevc .h265 .265 .h264 .264 .mjpeg .mjpg .lrv .lrf")
	imageExtensions = []string{".jpg", ".jpeg", ".png"}
	systemFolders   = []string{"system volume information", "$recycle.bin", "recycler", "lost+found", "lost.dir", "__macosx", "@eadir"}
)

// Contents is what a folder holds, with its subfolders.
type Contents struct {
	Folder string
	Videos []string       // relative to Folder, in order
	Others map[string]int // how many files have each other extension, or are hidden
	// Unlisted has an error for each subfolder that could not be read.
	Unlisted []error

	frames  int // the numbered images in Folder itself
	visited []os.FileInfo
}

// Search lists a folder. For anything else, it finds no videos.
func Search(folder string) *Contents {
	c := &Contents{Folder: folder, Others: map[string]int{}}
	if info, err := os.Stat(folder); err == nil && info.IsDir() {
		c.search(".", info)
	}
	return c
}

// IsCard tells a folder of videos from a folder of frames, though one may have thumbnails and the other a video.
func (c *Contents) IsCard() bool { return len(c.Videos) > 0 && c.frames <= 2*len(c.Videos) }

func (c *Contents) search(folder string, info os.FileInfo) {
	if slices.ContainsFunc(c.visited, func(seen os.FileInfo) bool { return os.SameFile(seen, info) }) {
		return // by a link
	}
	c.visited = append(c.visited, info)
	entries, err := os.ReadDir(filepath.Join(c.Folder, folder))
	if err != nil {
		c.Unlisted = append(c.Unlisted, err)
	}
	for _, entry := range entries {
		path, lower := filepath.Join(folder, entry.Name()), strings.ToLower(entry.Name())
		extension := filepath.Ext(lower)
		if strings.HasPrefix(lower, ".") || slices.Contains(systemFolders, lower) {
			c.Others["hidden"]++
			continue
		}
		switch info, err := os.Stat(filepath.Join(c.Folder, path)); {
		case err == nil && info.IsDir():
			c.search(path, info)
		case slices.Contains(videoExtensions, extension) && (err != nil || info.Mode().IsRegular()): // reading it will say what is wrong
			c.Videos = append(c.Videos, path)
		default:
			c.Others[extension]++
			if folder == "." && slices.Contains(imageExtensions, extension) && digits.MatchString(lower) {
				c.frames++
			}
		}
	}
}
