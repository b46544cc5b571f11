package sink

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"os"

	"roadstream/event"
	"roadstream/internal/store/archive"
	"roadstream/internal/store/eventfile"
	"roadstream/internal/support/output"
)

func (f *eventFiles) Outline(visit func(*event.Event)) (setAside []string, err error) {
	return f.outlineAll(f, f.codec, visit)
}

func (c codec) eachRecord(path, word string, visit func(record []byte, e *event.Event) error) (whole int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return eventfile.Whole(file, c.format, word, visit)
}

func (c codec) outline(path string) (events []*event.Event, err error) {
	placeOfLast := map[string]int{} // by run, while that is no status event
	whole, err := c.eachRecord(path, "", func(_ []byte, e *event.Event) error {
		place, replaces := placeOfLast[e.Run]
		if !replaces {
			place, events = len(events), append(events, nil)
		}
		events[place], placeOfLast[e.Run] = e, place
		if e.Type == event.Status {
			delete(placeOfLast, e.Run)
		}
		return nil
	})
	if info, absent := os.Stat(path); err == nil && absent == nil && info.Size() > whole {
		err = errors.New("its last record is torn")
	}
	return events, err
}

func (codec) salvaged(path string) iter.Seq2[*event.Event, error] {
	return eventfile.Reader{Skip: eventfile.SkipAll}.Read(path)
}

func (f *eventFiles) ReadRun(source, run string) iter.Seq2[*event.Event, error] {
	path, codec := PathFor(f.pattern, source), f.codec
	return func(yield func(*event.Event, error) bool) {
		_, err := codec.eachRecord(path, run, func(_ []byte, e *event.Event) error {
			if e.Run == run && (!yield(e, nil) || e.EndsRun()) {
				return io.EOF
			}
			return nil
		})
		if err != nil && !errors.Is(err, io.EOF) {
			yield(nil, err)
		}
	}
}

// Replace writes the file again, since other runs may follow this one.
func (f *eventFiles) Replace(source, run string, with archive.Events) error {
	if err := f.closeFiles(); err != nil {
		return err
	}
	path := PathFor(f.pattern, source)
	delete(f.cursors, path)
	delete(f.has, run)
	return f.claims.WriteWhole(output.Resolve(path), func(draft io.Writer) error {
		kept, replaced := bufio.NewWriterSize(draft, bufferSize), false
		_, err := f.eachRecord(path, "", func(record []byte, e *event.Event) error {
			switch {
			case e.Run != run:
				_, _ = kept.Write(record) // Flush has any error
				if f.lines {
					_ = kept.WriteByte('\n')
				}
			case !replaced:
				replaced = true
				return f.writeAll(kept, with)
			}
			return nil
		})
		return errors.Join(err, kept.Flush())
	})
}

func (c codec) writeAll(to *bufio.Writer, events archive.Events) error {
	for e, err := range events {
		var record []byte
		if err == nil {
			record, err = c.encode(to.AvailableBuffer(), e)
		}
		if err != nil {
			return err
		}
		_, _ = to.Write(record) // Flush has any error
	}
	return nil
}
