// Package handover writes items as one HTML file, which plays in a browser with no roadstream and no network.
package handover

import (
	"bufio"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"roadstream/event"
	"roadstream/internal/media/footage"
	"roadstream/internal/media/render"
	"roadstream/internal/watch/incident"
)

// MaxItems keeps a file within what a browser can open.
const MaxItems = 100

// ErrTooMany is the error for more than MaxItems.
var ErrTooMany = fmt.Errorf("one file holds at most %d items", MaxItems)

// CheckCount refuses more than MaxItems.
func CheckCount(items int) error {
	if items > MaxItems {
		return fmt.Errorf("%w, and there are %d", ErrTooMany, items)
	}
	return nil
}

// The most pixels each way. A browser holds the whole file in memory, so clips are smaller than those of --clips.
const (
	stillSide = 1280
	videoSide = 960
)

// Item is the incidents of one drive that belong together, and what a person made of them.
type Item struct {
	Vehicle       string
	Incidents     []*incident.Incident // the most severe first; there must be one
	Setup         *event.Setup         // of their run; it may be nil
	Verdict, Note string
	Gone          bool // it was judged, and the rules no longer flag it
}

// Options says how a file is written.
type Options struct {
	Blur   bool
	Zone   *time.Location
	Finder *footage.Finder
	// Progress is told of each item, counting from 1. It may be nil.
	Progress func(item, items int)
}

// A Filler is shown the items' clips. It returns a function that gives one of them the events that it needs, which is
// called just before that clip is drawn.
type Filler func(clips []*render.Clip) (fill func(item int) error)

var (
	//go:embed handover.html
	markup string
	//go:embed handover.css
	styles string
	//go:embed handover.js
	script string

	layout = template.Must(template.New("").Parse(markup))
)

// Write holds one item's pictures in memory at a time. An item whose pictures cannot be had is still written, says
// so, and counts as lacking. After an error, what was written is of no use.
func Write(ctx context.Context, out io.Writer, items []Item, filler Filler, options Options) (lacking int, err error) {
	if err := CheckCount(len(items)); err != nil {
		return 0, err
	}
	scratch, err := os.MkdirTemp("", "roadstream-handover-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)
	whole := document{
		Policy: policy(), Styles: template.CSS(styles), Script: template.JS(script),
		Made: clock(time.Now(), options.Zone), Blurred: options.Blur,
	}
	style := render.Style{StillSide: stillSide, VideoSide: videoSide, Zone: options.Zone, Blur: options.Blur}
	var clips []*render.Clip
	for i, item := range items {
		whole.Cards = append(whole.Cards, cardOf(i+1, item, options.Zone))
		clips = append(clips, render.NewClip(item.Setup, style, item.Incidents...))
	}
	fill, buffer := filler(clips), bufio.NewWriter(out)
	if err := layout.ExecuteTemplate(buffer, "head", whole); err != nil {
		return 0, err
	}
	for i, card := range whole.Cards {
		if options.Progress != nil {
			options.Progress(i+1, len(items))
		}
		if err := fill(i); err != nil {
			return 0, err
		}
		err := card.film(ctx, clips[i], options.Finder, filepath.Join(scratch, "clip.mp4"))
		clips[i] = nil
		if ctx.Err() != nil {
			return 0, context.Cause(ctx)
		}
		if err != nil {
			slog.Error("cannot show an item: "+err.Error(), "item", card.Number, "source", card.Source)
			card.Problem = explain(err)
			lacking++
		}
		if err := layout.ExecuteTemplate(buffer, "card", card); err != nil {
			return 0, err
		}
	}
	if err := layout.ExecuteTemplate(buffer, "foot", whole); err != nil {
		return 0, err
	}
	return lacking, buffer.Flush()
}

// film gives a card its still and its clip, by way of a file.
func (c *card) film(ctx context.Context, clip *render.Clip, finder *footage.Finder, path string) error {
	still, err := clip.Still(ctx, finder)
	if err != nil {
		return err
	}
	c.Still = embedded("image/jpeg", still)
	if err := clip.WriteVideo(ctx, finder, path); err != nil {
		return err
	}
	video, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	c.Video, c.Partial = embedded("video/mp4", video), c.start < clip.From || c.end > clip.To
	return nil
}

// embedded returns a whole attribute, because within one the template would spend five bytes on each plus sign.
func embedded(mediaType string, content []byte) template.HTMLAttr {
	return template.HTMLAttr(`src="data:` + mediaType + ";base64," + base64.StdEncoding.EncodeToString(content) + `"`)
}

// explain never quotes the error, which has this machine's paths.
func explain(err error) string {
	switch {
	case errors.Is(err, footage.ErrMissing):
		return "The footage was missing when this file was made."
	case errors.Is(err, footage.ErrChanged):
		return "The footage has changed since it was analysed, so it is not shown."
	case errors.Is(err, footage.ErrNoClip):
		return "Its clip was dropped, or could not be written."
	case errors.Is(err, footage.ErrUnnamed):
		return "No footage was kept of this drive."
	}
	return "A clip could not be made from the footage."
}

// policy lets the file use its own styles, script and pictures, and nothing else.
func policy() string {
	digest := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return "default-src 'none'; img-src data:; media-src data: blob:; base-uri 'none'; form-action 'none'; " +
		"style-src " + digest(styles) + "; script-src " + digest(script)
}
