package decode

import (
	"context"
	"fmt"
	"time"
)

// A Header is what a video file says of itself, before any of it is decoded.
type Header struct {
	Created  time.Time // its creation_time; zero if it has none
	Sound    bool
	Tracks   []Track    // its video tracks
	UserData []UserData // if the survey asks for it
}

// UserData is an SEI message that a camera has put in the video stream, for a purpose of its own.
type UserData struct {
	Offset  float64 // of the frame that it came with
	Payload []byte
}

// A Track is one video track. Zero means unknown.
type Track struct {
	Width, Height int // once it is turned upright
	FPS           float64
	AssumedFPS    bool // see [Info]
	Frames        int
	Seconds       float64
	Counted       bool // Frames and Seconds are not estimates
}

// A Survey asks for the headers of some files.
type Survey struct {
	Paths     []string
	SourceFPS float64 // see [Options]
	// Count has a file read to its end if no index lists its frames.
	Count bool
	// UserData has a file read to its end for those messages, and not counted.
	UserData bool
}

// A finding is a header, or why there is none, on its way between processes.
type finding struct {
	Header Header
	End    ending
}

// Headers returns a header or an error for each file. One child reads them all, unless a file ends it.
func (s Survey) Headers(ctx context.Context) ([]Header, []error) {
	headers, errs := make([]Header, len(s.Paths)), make([]error, len(s.Paths))
	var d *Decoder
	for i, path := range s.Paths {
		if d == nil || d.err != nil {
			rest := s
			rest.Paths = s.Paths[i:]
			d, errs[i] = startChild(ctx, request{Options: Options{Input: path}, Survey: rest})
			if errs[i] != nil {
				continue
			}
			defer d.Close()
		}
		d.options.Input = path
		switch m, err := d.receive(); {
		case err != nil:
			errs[i] = err
		case m.Found.End.Cause != "":
			errs[i] = fmt.Errorf("%s: %w", path, &m.Found.End)
		default:
			headers[i] = m.Found.Header
		}
	}
	if d != nil {
		_, _ = d.receive() // its end, which frees the child
	}
	return headers, errs
}
