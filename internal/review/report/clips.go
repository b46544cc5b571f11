package report

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"roadstream/event"
	"roadstream/internal/media/footage"
	"roadstream/internal/media/render"
	"roadstream/internal/store/eventdb"
	"roadstream/internal/store/eventfile"
	"roadstream/internal/support/output"
)

// WriteClips writes a still and a video for each row into a folder. One that fails does not stop the
// others. It tells progress how many rows it has come to.
func (r *Report) WriteClips(ctx context.Context, folder string, blur bool, finder *footage.Finder, progress func(row int)) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	style := render.DefaultStyle()
	style.Blur = blur
	clips := make([]*render.Clip, len(r.Rows))
	for i, row := range r.Rows {
		clips[i] = render.NewClip(r.runs[runID{row.Source, row.Run}].setup, style, row.Incident)
	}
	fill := r.filler(ctx, clips)
	failed, said := 0, map[string]bool{}
	for i, row := range r.Rows {
		progress(i + 1)
		err := fill(i)
		if err == nil {
			err = row.write(ctx, clips[i], filepath.Join(folder, row.fileName()), finder)
		}
		clips[i] = nil
		if ctx.Err() != nil {
			return fmt.Errorf("interrupted at incident %d of %d", i+1, len(r.Rows))
		}
		if err == nil {
			continue
		}
		failed++
		if why := row.Source + "\n" + err.Error(); !said[why] {
			said[why] = true
			slog.Error("cannot show an incident: "+err.Error(), "source", row.Source)
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of the %d incidents lack their still or their clip", failed, len(r.Rows))
	}
	return nil
}

// filler returns a function that gives one of the clips its events.
func (r *Report) filler(ctx context.Context, clips []*render.Clip) func(int) error {
	if !eventfile.IsDatabase(r.path) {
		r.scanFor(ctx, clips)
		return func(int) error { return nil }
	}
	return func(i int) error {
		query := eventdb.Query{Types: []event.Type{event.Frame, event.Status}, Run: clips[i].Run}
		query.From, query.To = clips[i].Needs()
		for e, err := range (eventfile.Reader{Query: query}).Read(r.path) {
			if err != nil {
				return err
			}
			clips[i].Add(e)
		}
		return nil
	}
}

// scanFor gives all clips their frames in one pass over a file, which cannot be searched.
func (r *Report) scanFor(ctx context.Context, clips []*render.Clip) {
	byRun := map[runID][]*render.Clip{}
	for _, clip := range clips {
		run := runID{clip.Source, clip.Run}
		byRun[run] = append(byRun[run], clip)
	}
	if len(clips) == 0 {
		return
	}
	for e, err := range (eventfile.Reader{Skip: eventfile.SkipAll}).Read(r.path) {
		if err != nil || ctx.Err() != nil { // Read has reported any damage
			return
		}
		for _, clip := range byRun[runID{e.Source, e.Run}] {
			clip.Add(e)
		}
	}
}

func (r *Row) write(ctx context.Context, clip *render.Clip, stem string, finder *footage.Finder) error {
	still, err := clip.Still(ctx, finder)
	if err != nil {
		return err
	}
	if err := output.WriteFile(stem+".jpg", still); err != nil {
		return err
	}
	r.Still = stem + ".jpg"
	if err := clip.WriteVideo(ctx, finder, stem+".mp4"); err != nil {
		return err
	}
	r.Clip = stem + ".mp4"
	return nil
}

// fileName sorts by source and time, and is safe in a shell and on any file system. The digest tells
// apart incidents whose names are otherwise the same.
func (r *Row) fileName() string {
	seconds := int(r.Start)
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %d", r.Source, r.Run, r.Raised.Seq))
	who := "ego"
	if r.Tube != 0 {
		who = fmt.Sprint("tube", r.Tube)
	}
	return fmt.Sprintf("%s_%02dh%02dm%02ds_%s_%s_%.3x",
		output.Slug(r.Source), seconds/3600, seconds/60%60, seconds%60, output.Slug(strings.ToLower(r.Rule)), who, digest)
}
