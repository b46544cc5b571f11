package page

import (
	"bytes"
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"roadstream/event"
	"roadstream/internal/media/playback"
	"roadstream/internal/review"
)

// routeFootage adds the routes to the video. A request names a drive and numbers within it, never a path.
func (p *Page) routeFootage(routes *http.ServeMux) {
	for route, serve := range map[string]func(http.ResponseWriter, *request, footagePosition) error{
		"GET /part": p.servePart, "GET /video": p.serveVideo, "GET /piece": p.servePiece, "GET /still": p.serveStill,
	} {
		routes.HandleFunc(route, func(w http.ResponseWriter, plain *http.Request) {
			r := &request{Request: plain}
			f := footagePosition{offset: max(r.number("offset"), 0), file: r.index("file"), piece: r.index("piece")}
			var err error
			p.useLibrary(func(l *review.Library) { f.setup, f.length, err = l.Footage(r.drive()) })
			setWriteDeadline(w, time.Time{}) // a browser that has paused stops reading
			if err = cmp.Or(r.err, err); err == nil && route != "GET /part" {
				f.setup, f.length, err = p.player.Narrow(r.Context(), f.setup, f.length, f.offset)
			}
			if err == nil {
				err = serve(w, r, f)
			}
			if err != nil {
				fail(w, err)
			}
		})
	}
}

// footagePosition is a place in a drive's footage.
type footagePosition struct {
	setup          *event.Setup
	length, offset float64
	file, piece    int
}

func (p *Page) servePart(w http.ResponseWriter, r *request, f footagePosition) error {
	codecs := strings.Split(r.FormValue("plays"), ",")
	webm := !slices.Contains(codecs, "h264") && slices.Contains(codecs, "vp8")
	if convert, _ := strconv.ParseBool(r.FormValue("convert")); convert {
		codecs = nil
	}
	part := struct {
		playback.Part
		URL string `json:"url"`
	}{Part: p.player.PartAt(r.Context(), f.setup, f.length, f.offset, codecs)}
	address := url.Values{"drive": {r.drive()}, "file": {strconv.Itoa(part.File)}}
	if f.setup != nil && f.setup.Clips != nil {
		address.Set("offset", strconv.FormatFloat(part.Start, 'f', -1, 64))
	}
	switch {
	case part.Problem != "":
		part.Problem = sentence(part.Problem)
	case part.Converted:
		address.Set("piece", strconv.Itoa(part.Piece))
		if webm {
			address.Set("as", "webm")
		}
		part.URL = "piece?" + address.Encode()
	default:
		part.URL = "video?" + address.Encode()
	}
	sendJSON(w, part)
	return nil
}

func (p *Page) serveVideo(w http.ResponseWriter, r *request, f footagePosition) error {
	file, mediaType, err := p.player.Open(r.Context(), f.setup, f.file)
	if err != nil {
		return err
	}
	defer file.Close()
	w.Header().Set("Content-Type", mediaType)
	http.ServeContent(w, r.Request, "", time.Time{}, file)
	return nil
}

func (p *Page) servePiece(w http.ResponseWriter, r *request, f footagePosition) error {
	webm, mediaType := r.FormValue("as") == "webm", "video/mp4"
	if webm {
		mediaType = "video/webm"
	}
	piece, err := p.player.Piece(r.Context(), f.setup, f.length, f.file, f.piece, webm)
	if err == nil {
		sendBytes(w, r, mediaType, piece)
	}
	return err
}

func (p *Page) serveStill(w http.ResponseWriter, r *request, f footagePosition) error {
	still, err := p.player.Still(r.Context(), f.setup, f.offset)
	if err == nil {
		sendBytes(w, r, "image/jpeg", still)
	}
	return err
}

func sendBytes(w http.ResponseWriter, r *request, mediaType string, content []byte) {
	w.Header().Set("Content-Type", mediaType)
	http.ServeContent(w, r.Request, "", time.Time{}, bytes.NewReader(content))
}
