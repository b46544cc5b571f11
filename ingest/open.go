package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"roadstream/event"
	"roadstream/internal/formats/road"
	"roadstream/internal/media/address"
	"roadstream/internal/source/card"
	"roadstream/internal/source/gps"
)

const (
	maxNameBytes = 200
	maxLive      = 64
)

// Open checks each argument, SOURCE or NAME=SOURCE. One that cannot be read does not stop the
// others: its error is in skipped. A dataset folder is the exception, and must be whole.
func Open(ctx context.Context, arguments []string, options Options) (sources []*Source, skipped []error, err error) {
	if err := cmp.Or(options.checkLiveCount(arguments), options.CheckDatasets(arguments)); err != nil {
		return nil, nil, err
	}
	held := &notingArchive{Archive: options.Held}
	if options.Held != nil {
		options.Held = held
	}
	options.gps = gps.NewReader(ctx)
	opened, errs := make([][]*Source, len(arguments)), make([]error, len(arguments))
	var opening errgroup.Group
	var done atomic.Int64
	options.checked(0, len(arguments))
	files := make(chan struct{}, runtime.GOMAXPROCS(0)) // each starts a decoder, and reads its whole file
	for i, argument := range arguments {
		opening.Go(func() (err error) {
			if _, input := split(argument); !address.IsURL(input) { // which mostly waits
				files <- struct{}{}
				defer func() { <-files }()
			}
			opened[i], errs[i], err = openArgument(ctx, argument, options.of(argument))
			for _, source := range opened[i] {
				source.argument = argument
			}
			options.checked(int(done.Add(1)), len(arguments))
			return err
		})
	}
	if err := opening.Wait(); err != nil {
		return nil, nil, err
	}
	sources, skipped = slices.Concat(opened...), slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	if len(sources) == 0 {
		return nil, nil, errors.Join(skipped...)
	}
	if err := cmp.Or(checkNames(sources), options.assignCameras(sources, len(skipped) == 0 && !held.passedOver.Load())); err != nil {
		return nil, nil, err
	}
	queueDrives(sources)
	options.warnOfTimes(sources)
	options.startReceiver(ctx, sources)
	return sources, skipped, context.Cause(ctx)
}

// notingArchive remembers whether it held anything that it was asked about.
type notingArchive struct {
	Archive
	passedOver atomic.Bool
}

func (a *notingArchive) Holds(file event.File, located func() bool) bool {
	is := a.Archive.Holds(file, located)
	a.passedOver.CompareAndSwap(false, is)
	return is
}

// lacksScheme matches an address that must not be shown as a missing file is.
var lacksScheme = regexp.MustCompile(`^[^/\s]+:[^/\s]*@`)

func openArgument(ctx context.Context, argument string, options Options) (sources []*Source, skipped, err error) {
	name, input := split(argument)
	if road.IsDataset(input) {
		sources, err = openDataset(ctx, input, options)
		return options.unheldFiles(sources...), nil, err
	}
	if _, absent := os.Stat(input); absent != nil && lacksScheme.MatchString(input) {
		return nil, errors.New("a source has a password and no scheme; write it as SCHEME://USER:PASSWORD@HOST:PORT/PATH"), nil
	}
	found := card.Search(input)
	if err := refuseBag(input, found); err != nil {
		return nil, err, nil
	}
	switch {
	case options.Live && found.HasFrames() && len(found.Videos) > 0:
		slog.Warn("--live plays only the folder's frames; name any of its videos that you want", "folder", input)
	case found.IsCard(ctx):
		prefix := name
		if input == argument { // so it has no NAME=
			prefix = ""
		}
		sources, skipped = openCard(ctx, prefix, found, options)
		if !found.HasFrames() {
			return sources, skipped, nil
		}
		slog.Info("the folder has both videos and numbered frames, and both are read", "folder", input)
	case len(found.Videos) > 0:
		slog.Warn("passing over a video that has one frame for each image beside it; if it is other footage, name it",
			"path", filepath.Join(input, found.Videos[0]))
	}
	name, err = options.fullName(name)
	if err != nil {
		return nil, nil, err
	}
	opened, err := openSource(ctx, name, input, options)
	if err != nil {
		return sources, errors.Join(skipped, err), nil
	}
	for _, source := range opened {
		source.origin = address.Redact(input)
	}
	return append(sources, opened...), skipped, nil
}

// openSource picks the kind of source for an input.
func openSource(ctx context.Context, name, input string, options Options) ([]*Source, error) {
	if recording := openRecording(ctx, name, input, options); recording != nil {
		if options.isHeld(event.File{ID: recording.input}) {
			return nil, nil
		}
		return []*Source{recording}, nil
	}
	switch info, err := os.Stat(input); {
	case options.isLive(input): // a camera, or a file with --live
		source, err := openLive(ctx, name, input, options)
		return []*Source{source}, err
	case err == nil && info.IsDir(): // of frames
		source, err := openFile(ctx, name, input, options)
		return options.unheldFiles(source), err
	default:
		return openVideo(ctx, name, input, options)
	}
}

// unheldFiles leaves out the sources whose one file the outputs hold.
func (o Options) unheldFiles(sources ...*Source) []*Source {
	return slices.DeleteFunc(sources, func(source *Source) bool {
		held := source != nil && o.isHeld(source.footage.Files[0])
		if held {
			slog.Info("passing over footage that the outputs already hold", "path", source.footage.Files[0].Path)
		}
		return held
	})
}

func (o Options) startReceiver(ctx context.Context, sources []*Source) {
	switch {
	case o.Receiver == nil:
	case slices.ContainsFunc(sources, (*Source).Live):
		go o.Receiver.Run(ctx)
	default: // a URL has turned out to be a recording
		slog.Warn("--gps is not used, since no source is live")
	}
}

// warnOfTimes says where the events' times rest on a guess.
func (o Options) warnOfTimes(sources []*Source) {
	var replays []string
	for _, source := range sources {
		if source.assumedFPS > 0 {
			slog.Warn("the footage does not give its frame rate, so one is assumed; set it with --source-fps",
				"source", source.name, "fps", source.assumedFPS)
		}
		if !source.live && source.drive == nil {
			replays = append(replays, source.name)
		}
	}
	if len(replays) > 1 && !o.Start.IsZero() {
		slog.Warn("all these sources begin at --start-time, as cameras side by side do; if they follow one another, run each with its own",
			"sources", strings.Join(replays, ", "))
	}
}

func checkNames(sources []*Source) error {
	origins := map[string]string{}
	for _, source := range sources {
		if other, taken := origins[source.name]; taken {
			return fmt.Errorf("%s and %s are both named %q; name one with NAME=SOURCE", other, source.origin, source.name)
		}
		origins[source.name] = source.origin
	}
	return nil
}

func (o Options) isLive(input string) bool { return o.Live || address.IsCamera(input) }

// CountLive counts the arguments that are cameras, or are played as cameras.
func (o Options) CountLive(arguments []string) (live int) {
	for _, argument := range arguments {
		if _, input := split(argument); o.isLive(input) {
			live++
		}
	}
	return live
}

func (o Options) checkLiveCount(arguments []string) error {
	if live := o.CountLive(arguments); live > maxLive {
		return fmt.Errorf("%d live sources are too many: the limit is %d", live, maxLive)
	}
	return nil
}

func split(argument string) (name, input string) {
	_, missing := os.Stat(argument)
	name, input, named := strings.Cut(argument, "=")
	if named && missing != nil && !address.IsURL(name) && !strings.Contains(name, "://") {
		return name, input
	}
	if address.IsURL(argument) {
		return address.URLName(argument), argument
	}
	path, _ := filepath.Abs(argument) // so that "." has a name
	name = filepath.Base(path)
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		name = cmp.Or(strings.TrimSuffix(name, filepath.Ext(name)), name)
	}
	return name, argument
}

func (o Options) fullName(name string) (string, error) {
	if name == "" {
		return "", errors.New("a source's name is empty; write NAME=SOURCE")
	}
	if o.Rig != "" {
		name = o.Rig + "-" + name
	}
	if len(name) > maxNameBytes || !utf8.ValidString(name) {
		return "", fmt.Errorf("the source name %q must be UTF-8 of at most %d bytes; give another with NAME=SOURCE",
			name, maxNameBytes)
	}
	return name, nil
}
