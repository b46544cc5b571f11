package main

import (
	"log/slog"
	"path/filepath"
	"time"

	"roadstream/ingest"
	"roadstream/internal/media/evidence"
	"roadstream/internal/support/usage"
	"roadstream/internal/watch"
)

type clipsFlags struct {
	Clips     string   `placeholder:"DIR" help:"Keep each camera's own video from before and after each incident, in this folder."`
	ClipsKeep byteSize `least:"10MB" default:"4GB" placeholder:"4GB" help:"The most that the clips in --clips may take. The least severe go first, and of those the oldest."`
}

// keepClips has the live sources keep clips, if they are asked for. The rules are those that this process knows of.
func (f ingestFlags) keepClips(sources []*ingest.Source, rules []watch.Rule) error {
	if f.Clips == "" {
		return nil
	}
	path, err := filepath.Abs(f.Clips)
	if err != nil {
		return usage.Errorf("--clips: %w", err)
	}
	options := evidence.Options{Path: path, Keep: int64(f.ClipsKeep), Lag: f.MaxLag, Delays: map[string]time.Duration{}}
	for _, rule := range rules {
		options.Delays[rule.Name] = max(options.Delays[rule.Name], rule.For)
	}
	folder, used := &evidence.Folder{Options: options}, false
	for _, source := range sources {
		used = source.KeepClips(folder) || used
	}
	if used {
		go folder.Prepare() // a disk that hangs must not hold up the cameras
	} else {
		slog.Warn("--clips is for cameras, and is not used: files have their footage, from which `roadstream incidents --clips` cuts clips")
	}
	return nil
}
