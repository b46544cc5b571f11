package ingest

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"roadstream/internal/media/decode"
	"roadstream/internal/source/card"
)

// slowFiles stands in for decoders. Each file has ten frames of a byte and a second each, and then breaks off.
type slowFiles struct{ opened, decoded atomic.Int64 }

func (s *slowFiles) decode(_ context.Context, file decode.Options) iter.Seq2[decode.Frame, error] {
	return func(yield func(decode.Frame, error) bool) {
		s.opened.Add(1)
		for number := 1; number <= 10; number++ {
			time.Sleep(time.Second)
			if s.decoded.Add(1); !yield(decode.Frame{Number: number, Image: []byte{0}}, nil) {
				return
			}
		}
		yield(decode.Frame{}, errors.New(file.Input))
	}
}

// players returns one for each drive of a card with 32 files, and eight decoders.
func (s *slowFiles) players(filesEach int, bytesEach int64) (players []*player) {
	var sources []*Source
	for range 32 / filesEach {
		d := &drive{decoding: new(decode.Options)}
		for i := range filesEach {
			track := decode.Track{FPS: 1, Frames: 10, Seconds: 10, Counted: true}
			d.Segments = append(d.Segments, card.Segment{Path: fmt.Sprint(len(sources)*filesEach + i), Track: track})
		}
		d.files, sources = d.Files(), append(sources, &Source{drive: d})
	}
	queueDrives(sources)
	for _, source := range sources {
		players = append(players, &player{drive: *source.drive})
	}
	*players[0].ahead = readAhead{8, bytesEach, s.decode, players[0].ahead.started}
	return players
}

func TestEightDecodersAreEightTimesAsFastHoweverACardIsDivided(t *testing.T) {
	for _, filesEach := range []int{1, 4, 32} {
		synctest.Test(t, func(t *testing.T) {
			var files slowFiles
			began, played := time.Now(), 0
			for _, p := range files.players(filesEach, 100) {
				for i := range filesEach {
					next := 1
					for frame, err := range p.ahead.frames(t.Context(), p.upcoming(i)) {
						if err != nil && next == 11 && err.Error() == fmt.Sprint(played) {
							played++
							break
						}
						if frame.Number != next {
							t.Fatalf("frame %d of file %d is %d, with the error %v", next, played, frame.Number, err)
						}
						next++
					}
				}
			}
			if took := time.Since(began); played != 32 || files.opened.Load() != 32 || took != 40*time.Second {
				t.Errorf("with %d in a drive, %d files were opened and %d played, in %v", filesEach, files.opened.Load(), played, took)
			}
		})
	}
}

// The test's bubble fails if a decoder outlives the player.
func TestDecodersWaitOnceTheyHoldTheirShareAndEndWithThePlayer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var files slowFiles
		p := files.players(32, 3)[0]
		for range p.ahead.frames(context.Background(), p.upcoming(0)) {
			time.Sleep(time.Hour)
			break
		}
		if decoded := files.decoded.Load(); decoded != 8*(3+1)+1 { // each has one in hand, and one was played
			t.Errorf("%d frames were decoded", decoded)
		}
	})
}
