package sink

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"os"

	"roadstream/event"
	"roadstream/internal/support/output"
)

func (f *eventFiles) Outline(visit func(*event.Event)) (setAside []string, err error) {
	return f.outlineAll(f, f.codec, visit)
}

func (c codec) eachRecord(path string, visit func(record []byte) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = wholeRecords(file, c.split, visit)
	return err
}

func (c codec) outline(path string) (events []*event.Event, err error) {
	placeOfLast := map[string]int{} // by run, while that is no status event
	var whole int64
	err = c.eachRecord(path, func(record []byte) error {
		whole += int64(len(record))
		e, err := decodeRecord(record)
		if e == nil {
			return err
		}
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
		err = errTorn
	}
	return events, err
}

func (codec) salvaged(path string) iter.Seq2[*event.Event, error] {
	return func(yield func(*event.Event, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer file.Close()
		event.ReadSkipping(file, func(error) bool { return true })(yield)
	}
}

// eventOf returns nil unless a record is of a run. Looking for its id is much quicker than decoding.
func eventOf(run string, record []byte) (*event.Event, error) {
	if !bytes.Contains(record, []byte(run)) {
		return nil, nil
	}
	e, err := decodeRecord(record)
	if err != nil || e.Run != run {
		return nil, err
	}
	return e, nil
}

func (f *eventFiles) ReadRun(source, run string) iter.Seq2[*event.Event, error] {
	path, codec := PathFor(f.pattern, source), f.codec
	return func(yield func(*event.Event, error) bool) {
		err := codec.eachRecord(path, func(record []byte) error {
			e, err := eventOf(run, record)
			if e != nil && (!yield(e, nil) || e.EndsRun()) {
				return io.EOF
			}
			return err
		})
		if err != nil && !errors.Is(err, io.EOF) {
			yield(nil, err)
		}
	}
}

// Cut writes the file again, since other runs may follow this one.
func (f *eventFiles) Cut(source, run string, from uint64) error {
	if err := f.closeFiles(); err != nil {
		return err
	}
	path := PathFor(f.pattern, source)
	delete(f.cursors, path)
	delete(f.has, run)
	return f.claims.WriteWhole(output.Resolve(path), func(draft io.Writer) error {
		kept := bufio.NewWriterSize(draft, bufferSize)
		err := f.eachRecord(path, func(record []byte) error {
			e, err := eventOf(run, record)
			if err == nil && (e == nil || e.Seq < from) {
				_, err = kept.Write(record)
			}
			return err
		})
		return errors.Join(err, kept.Flush())
	})
}
