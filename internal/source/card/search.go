package card

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"roadstream/internal/media/decode"
)

// leastFrames is a second's worth. Fewer images beside a video are snapshots.
const leastFrames = 12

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

	frames  int                // the numbered images in Folder itself
	visited map[[2]uint64]bool // by device and inode
}

// Search lists a folder. For anything else, it finds no videos.
func Search(folder string) *Contents {
	c := &Contents{Folder: folder, Others: map[string]int{}, visited: map[[2]uint64]bool{}}
	if info, err := os.Stat(folder); err == nil && info.IsDir() {
		c.search(".", info)
	}
	return c
}

// HasFrames tells a folder of frames from one of videos, with their thumbnails and a few snapshots.
func (c *Contents) HasFrames() bool { return c.frames >= leastFrames && c.frames > 2*len(c.Videos) }

// IsCard reports whether there are videos to read. One that has a frame for each image of a folder of frames
// is taken to be made from them, or they from it.
func (c *Contents) IsCard(ctx context.Context) bool {
	if len(c.Videos) != 1 || !c.HasFrames() {
		return len(c.Videos) > 0
	}
	headers, errs := decode.Survey{Paths: []string{filepath.Join(c.Folder, c.Videos[0])}, Count: true}.Headers(ctx)
	return errs[0] != nil || headers[0].Tracks[0].Frames != c.frames
}

func (c *Contents) search(folder string, info os.FileInfo) {
	if stat, known := info.Sys().(*syscall.Stat_t); known {
		place := [2]uint64{stat.Dev, stat.Ino}
		if c.visited[place] {
			return // by a link
		}
		c.visited[place] = true
	}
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
