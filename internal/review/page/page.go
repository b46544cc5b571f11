// Package page serves the page, on runs as they happen or on a saved file. Browsers poll a bounded board
// of recent news, so one that is slow sees less, and holds nothing up. They ask a library for the rest.
package page

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"roadstream/internal/logic/words"
	"roadstream/internal/media/playback"
	"roadstream/internal/review"
	"roadstream/internal/support/monitor"
	"roadstream/internal/support/wait"
	"roadstream/rules"
)

const writeTimeout = 30 * time.Second

//go:embed static
var static embed.FS

// Page is a running server, and the output that feeds it.
type Page struct {
	*board
	file    *review.File // nil unless it is under review
	player  *playback.Player
	address net.Addr
	token   string
	server  *http.Server

	polled, stopSent atomic.Int64 // Unix nanoseconds
}

// Serve starts a page for runs that are to come. The end of ctx tells browsers that roadstream was stopped.
// Verdicts go with the file of events at output, unless that is "".
func Serve(ctx context.Context, address, output string) (*Page, error) {
	library, err := review.New(output)
	if err != nil {
		return nil, err
	}
	p := &Page{board: newBoard(ctx, library), player: playback.New("")}
	if err := p.listen(address); err != nil {
		return nil, errors.Join(err, library.Close())
	}
	slog.Info("serving the live page", "url", p.URL())
	return p, nil
}

// Review starts a page on a file, which it closes when it is closed. Footage that has moved is looked for under a folder.
func Review(ctx context.Context, address string, file *review.File, footage string) (*Page, error) {
	p := &Page{board: newBoard(ctx, nil), file: file, player: playback.New(footage)}
	if err := p.listen(address); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Page) listen(address string) (err error) {
	if p.token, err = loadToken(); err != nil {
		return err
	}
	listener, err := monitor.Listen(address)
	if err != nil {
		return fmt.Errorf("cannot serve the page: %w", err)
	}
	if p.address = listener.Addr(); !p.onLoopback() {
		slog.Warn("the page is not encrypted, so whoever can listen on this network can read its token and watch the footage", "address", p.address)
	}
	files, _ := fs.Sub(static, "static") // it is embedded
	routes := http.NewServeMux()
	routes.Handle("GET /", http.FileServerFS(files))
	routes.HandleFunc("GET /labels", serveLabels)
	routes.HandleFunc("GET /news", p.serveNews)
	routes.HandleFunc("GET /picture", p.servePicture)
	p.routeDrives(routes)
	p.routeInbox(routes)
	p.routeFootage(routes)
	routes.HandleFunc("POST /handover", p.serveHandover)
	p.server = &http.Server{Handler: p.guard(p.needToken(guardWrites(routes))), ReadHeaderTimeout: 5 * time.Second, WriteTimeout: writeTimeout, IdleTimeout: time.Minute}
	go func() { _ = p.server.Serve(listener) }() // it ends only when closed
	return nil
}

// URL is where the page is, with its token.
func (p *Page) URL() string { return "http://" + p.address.String() + "/?token=" + p.token }

// Close stops the server.
func (p *Page) Close() error {
	p.awaitLastPolls()
	if p.file != nil {
		return errors.Join(p.server.Close(), p.file.Close())
	}
	return errors.Join(p.server.Close(), p.library.Close())
}

func (p *Page) useLibrary(use func(*review.Library)) {
	if p.file != nil {
		p.file.Use(use)
	} else {
		use(p.library)
	}
}

// awaitLastPolls gives those that are watching time to learn of a clean stop, which they would take for a fault.
func (p *Page) awaitLastPolls() {
	const (
		longestPoll = 2500 * time.Millisecond
		otherTabs   = 300 * time.Millisecond
	)
	since := func(at *atomic.Int64) time.Duration { return time.Since(time.Unix(0, at.Load())) }
	for wait.Over(p.stopped) && since(&p.polled) < longestPoll && (p.stopSent.Load() == 0 || since(&p.stopSent) < otherTabs) {
		time.Sleep(20 * time.Millisecond)
	}
}

func (p *Page) onLoopback() bool { return p.address.(*net.TCPAddr).IP.IsLoopback() }

// guard keeps other sites from the video. One could otherwise point its own name at loopback.
func (p *Page) guard(next http.Handler) http.Handler {
	onLoopback := p.onLoopback()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		if _, notIP := netip.ParseAddr(host); onLoopback && notIP != nil && host != "localhost" {
			http.Error(w, "On loopback, the page answers only to localhost or an IP address. Have a proxy send that as Host.", http.StatusForbidden)
			return
		}
		// Another site could not read an answer, but could keep FFmpeg busy.
		if site := r.Header.Get("Sec-Fetch-Site"); (site == "cross-site" || site == "same-site") && r.Header.Get("Sec-Fetch-Mode") != "navigate" {
			http.Error(w, "The page does not answer other sites.", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Security-Policy", "default-src 'self'; frame-ancestors 'self'")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

func serveLabels(w http.ResponseWriter, _ *http.Request) {
	said := map[string]string{}
	for label := range rules.NumLabels {
		said[rules.Name(label)] = words.Seen(rules.Name(label))
	}
	for _, action := range rules.EgoActions() {
		said[action] = words.Seen(action)
	}
	sendJSON(w, said)
}

func (p *Page) serveNews(w http.ResponseWriter, r *http.Request) {
	after, _ := strconv.ParseUint(r.FormValue("after"), 10, 64) // without one, all that is kept
	told := p.newsAfter(r.FormValue("board"), after)
	sendJSON(w, told)
	p.polled.Store(time.Now().UnixNano())
	if told.State == "stopped" {
		p.stopSent.CompareAndSwap(0, time.Now().UnixNano())
	}
}

func (p *Page) servePicture(w http.ResponseWriter, r *http.Request) {
	id, _ := strconv.ParseUint(r.FormValue("id"), 10, 64)
	picture := p.picture(id)
	if picture == nil || r.FormValue("board") != p.id {
		w.WriteHeader(http.StatusNoContent) // the browser has fallen behind, which is no error
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	_, _ = w.Write(picture)
}

// readJSON reads a body to its end, as only then does the server notice that the browser has left.
func readJSON(w http.ResponseWriter, r *http.Request, value any) error {
	body := http.MaxBytesReader(w, r.Body, 1<<20)
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields() // or a misspelt note would erase the old one
	err := decoder.Decode(value)
	if err == nil {
		_, err = io.Copy(io.Discard, body)
	}
	return err
}

func sendJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // it fails only if the browser has gone
}
