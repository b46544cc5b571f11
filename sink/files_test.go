package sink_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/rules"
	"roadstream/sink"
	"roadstream/test/rig"
)

const items = 9

// write gives an output items from..to of one run, as events or as clips.
func write(t *testing.T, output sink.Output, source string, from, to int) error {
	for i := from; i <= to; i++ {
		var err error
		switch output := output.(type) {
		case interface{ WriteClip(*wire.Clip) error }:
			box := wire.Box{Agentness: 0.5, Scores: make([]float32, rules.NumLabels)}
			frame := wire.Frame{At: wire.Moment{Number: i}, Seen: wire.Detections{Boxes: []wire.Box{box, box}}}
			err = output.WriteClip(&wire.Clip{Source: source, Run: source, Frames: []wire.Frame{frame}})
		case interface {
			WriteEvent(context.Context, *event.Event) error
		}:
			err = output.WriteEvent(t.Context(), &event.Event{
				V: 1, Type: event.Frame, Source: source, Run: source, Seq: uint64(i), Frame: i, Objects: []event.Object{},
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func open(t *testing.T, target string, replace bool, cursor []byte) (sink.Output, bool) {
	t.Helper()
	output, err := sink.Open(target, sink.Options{Replace: replace})
	rig.Must(t, err)
	intact, err := output.Resume(cursor)
	rig.Must(t, err)
	return output, intact
}

func eachKind(t *testing.T, test func(t *testing.T, path string)) {
	for _, kind := range []string{"jsonl", "msgpack", "txt"} {
		t.Run(kind, func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "e."+kind)) })
	}
}

func TestAFileCutAnywhereIsMadeWhole(t *testing.T) {
	eachKind(t, func(t *testing.T, path string) {
		const marked = 4
		output, _ := open(t, path, true, nil)
		rig.Must(t, write(t, output, "s", 1, marked))
		cursor, err := output.Commit()
		rig.Must(t, err, write(t, output, "s", marked+1, items), output.Close())
		whole := rig.Content(path)

		for cut := 0; cut <= len(whole); cut += 13 {
			left := whole[:cut]
			if cut%2 == 0 && cut >= len(whole)/2 && filepath.Ext(path) != ".msgpack" {
				left += "\x00\x00\x00" // as a power cut may leave
			}
			rig.Must(t, os.WriteFile(path, []byte(left), 0o600))
			output, intact := open(t, path, cut%3 == 0, cursor)
			from := 1
			if intact {
				from = marked + 1
			}
			rig.Must(t, write(t, output, "s", from, items), output.Close())
			if rig.Content(path) != whole {
				t.Fatalf("cut at %d of %d bytes, it became:\n%q", cut, len(whole), rig.Content(path))
			}
		}
	})
}

func TestACrashDuringTheReplayRepeatsNothing(t *testing.T) {
	eachKind(t, func(t *testing.T, path string) {
		output, _ := open(t, path, false, nil)
		rig.Must(t, write(t, output, "s", 1, items), output.Close())
		whole := rig.Content(path)

		output, _ = open(t, path, false, nil)
		rig.Must(t, write(t, output, "s", 1, 3))
		cursor, err := output.Commit()
		rig.Must(t, err, output.Close())

		output, intact := open(t, path, false, cursor)
		rig.Must(t, write(t, output, "s", 4, items), output.Close())
		if !intact || rig.Content(path) != whole {
			t.Errorf("intact %v:\n%q", intact, rig.Content(path))
		}
	})
}

func TestAddsOrReplaces(t *testing.T) {
	eachKind(t, func(t *testing.T, path string) {
		sizeAfter := func(source string, replace bool) int {
			output, _ := open(t, path, replace, nil)
			rig.Must(t, write(t, output, source, 1, items), output.Close())
			return len(rig.Content(path))
		}
		one := sizeAfter("a", false)
		if added, replaced := sizeAfter("b", false), sizeAfter("c", true); added != 2*one || replaced != one {
			t.Errorf("one run has %d bytes; adding gave %d and replacing %d", one, added, replaced)
		}
	})
}

func TestLeavesSomeoneElsesFileAlone(t *testing.T) {
	eachKind(t, func(t *testing.T, path string) {
		for _, notes := range []string{"my notes\nand more", "my notes", "milk, eggs\nbread, jam"} {
			rig.Must(t, os.WriteFile(path, []byte(notes), 0o600))
			output, err := sink.Open(path, sink.Options{})
			rig.Must(t, err)
			if _, err := output.Resume(nil); err == nil || rig.Content(path) != notes {
				t.Errorf("error %v, and the file has %q", err, rig.Content(path))
			}
			rig.Must(t, output.Close())
		}
	})
}

func TestKeepsAWholeLastLineThatLacksItsNewline(t *testing.T) {
	eachKind(t, func(t *testing.T, path string) {
		output, _ := open(t, path, false, nil)
		rig.Must(t, write(t, output, "a", 1, items), output.Close())
		whole := rig.Content(path)
		rig.Must(t, os.WriteFile(path, []byte(strings.TrimSuffix(whole, "\n")), 0o600))
		output, _ = open(t, path, false, nil)
		if rig.Must(t, output.Close()); rig.Content(path) != whole {
			t.Errorf("it became %q", rig.Content(path))
		}
	})
}

func TestACursorDoesNotFitAnotherFile(t *testing.T) {
	eachKind(t, func(t *testing.T, path string) {
		output, _ := open(t, path, true, nil)
		rig.Must(t, write(t, output, "a", 1, 3))
		cursor, err := output.Commit()
		rig.Must(t, err, output.Close())
		want := rig.Content(path)
		output, _ = open(t, path, true, nil)
		rig.Must(t, write(t, output, "b", 1, items), output.Close())

		output, intact := open(t, path, true, cursor)
		if rig.Must(t, write(t, output, "a", 1, 3), output.Close()); intact || rig.Content(path) != want {
			t.Errorf("intact %v:\n%q", intact, rig.Content(path))
		}
	})
}

func TestASourceNeverLeavesItsFolder(t *testing.T) {
	folder := t.TempDir()
	output, _ := open(t, folder+"/out/{source}/e.jsonl", true, nil)
	sources := []string{"..", "../../x", "a/b", "a%2Fb"}
	for i := range 200 { // more than are kept open
		sources = append(sources, fmt.Sprint(i))
	}
	for seq := 1; seq <= 2; seq++ {
		for _, source := range sources {
			rig.Must(t, write(t, output, source, seq, seq))
		}
	}
	rig.Must(t, output.Close())
	files, _ := filepath.Glob(folder + "/out/*/e.jsonl")
	if len(files) != len(sources) {
		t.Errorf("%d files for %d sources", len(files), len(sources))
	}
	for _, file := range files {
		if lines := strings.Count(rig.Content(file), "\n"); lines != 2 {
			t.Errorf("%s has %d lines", file, lines)
		}
	}
}

func TestLongSourceNamesGetFilesOfTheirOwn(t *testing.T) {
	target := filepath.Join(t.TempDir(), "{source}.jsonl")
	long := strings.Repeat("é/", 300)
	first, second := sink.PathFor(target, long+"a"), sink.PathFor(target, long+"b")
	if err := os.WriteFile(first, nil, 0o600); err != nil || first == second {
		t.Errorf("the paths are %s and %s: %v", first, second, err)
	}
}
