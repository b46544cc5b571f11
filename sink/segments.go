package sink

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"time"

	"roadstream/internal/support/output"
)

// segments is one rotating file.
type segments struct {
	ledger
	Rotation
	owner   *rotatingFiles
	path    string
	files   *eventFiles // shares the ledger's Has, and adds to it what the open segment holds
	current *file
	size    int64
}

func (r *rotatingFiles) openSegments(path string) (_ *segments, err error) {
	_, resumed := r.cursors[path]
	replace := r.options.Replace && !resumed
	s := &segments{Rotation: r.options.Rotation, owner: r, path: path}
	s.ledger, err = r.soundLedger(path)
	if err != nil {
		return nil, err
	}
	known := s.ID != ""
	if !known {
		s.ledger = newLedger()
	}
	s.files, err = openEventFiles(path, Options{}, r.codec)
	if err != nil {
		return nil, err
	}
	s.files.has = s.Has
	if !known && !replace { // what was written before rotation was turned on is not written again
		err = s.readPlainFile()
	}
	unopened := s.ledger
	unopened.Has = maps.Clone(s.Has)
	if err == nil {
		err = s.open() // before anything is deleted, as it finds out someone else's file
	}
	switch {
	case err != nil:
	case replace:
		err = s.restart()
	case !known:
		err = unopened.save(path)
	}
	if err != nil {
		return nil, errors.Join(err, s.files.Close())
	}
	r.damaged = r.damaged || s.files.damaged
	return s, nil
}

func (r *rotatingFiles) soundLedger(path string) (ledger, error) {
	_ = os.Remove(output.Draft(ledgerPath(path))) // which a kill in the midst of saving leaves
	l, err := readLedger(path)
	if !errors.Is(err, errLedgerDamaged) {
		return l, err
	}
	l = rebuildLedger(path, r.codec)
	if err := r.setAside(ledgerPath(path), err); err != nil {
		return l, err
	}
	return l, l.save(path)
}

// readPlainFile passes by the segments' own claims, since the owner has claimed this file.
func (s *segments) readPlainFile() error {
	if !exists(s.path) {
		return nil
	}
	plain, err := s.files.openFile(s.path)
	if err != nil {
		return err
	}
	return plain.Close()
}

// open opens the ledger's segment, and deletes those that are no longer kept.
func (s *segments) open() (err error) {
	s.current, err = s.files.file(segmentPath(s.path, s.Segment))
	if err != nil {
		return err
	}
	s.size = s.current.unreplayed()
	s.current.replayed()
	if s.Keep == 0 {
		return nil
	}
	return s.deleteThrough(s.Segment - s.Keep)
}

func (s *segments) deleteThrough(last int) error {
	for ; s.Oldest <= last; s.Oldest++ {
		if err := os.Remove(segmentPath(s.path, s.Oldest)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (s *segments) restart() error {
	if err := s.deleteThrough(s.Segment); err != nil {
		return err
	}
	s.ledger = newLedger()
	s.files.has = s.Has
	return s.switchSegment()
}

// switchSegment syncs the open segment before the ledger vouches for it, and opens the one that the ledger names.
func (s *segments) switchSegment() error {
	if err := s.files.Close(); err != nil {
		return err
	}
	clear(s.files.cursors)
	if err := s.save(s.path); err != nil {
		return err
	}
	return s.open()
}

// noteLive leaves the stored Has alone, which must not vouch for the open segment.
func (s *segments) noteLive() error {
	stored, err := readLedger(s.path)
	if err != nil {
		return err
	}
	if stored.ID != s.ID {
		stored = s.ledger
	}
	s.Live, stored.Live = true, true
	return stored.save(s.path)
}

func (s *segments) hasRoomFor(record []byte) bool {
	full := s.Size > 0 && s.size+int64(len(record)) > s.Size
	old := s.Every > 0 && time.Since(s.Began) >= s.Every
	return s.size == 0 || !full && !old
}

func (s *segments) append(run string, seq uint64, record []byte) error {
	for seq > s.Has[run] && !s.hasRoomFor(record) {
		s.Segment, s.Began = s.Segment+1, time.Now()
		if err := s.switchSegment(); err != nil {
			return err
		}
	}
	if seq <= s.Has[run] {
		return nil
	}
	s.Has[run], s.size = seq, s.size+int64(len(record))
	_, err := s.current.Write(record)
	return err
}

// segmentEnd is the cursor of a rotating file.
type segmentEnd struct {
	ID      string
	Segment int
	End     fileEnd
}

func (s *segments) Flush() error { return s.files.Flush() }

func (s *segments) Sync() error {
	_, err := s.files.Commit()
	s.owner.cursors[s.path] = segmentEnd{s.ID, s.Segment, s.files.cursors[segmentPath(s.path, s.Segment)]}
	return err
}

func (s *segments) Close() error { return cmp.Or(s.Sync(), s.files.Close()) }

func (p segmentEnd) holdsIn(path string) bool {
	now, err := readLedger(path)
	return err == nil && now.ID != "" && now.ID == p.ID &&
		(now.Segment > p.Segment || now.Segment == p.Segment && p.End.holdsIn(segmentPath(path, p.Segment)))
}
