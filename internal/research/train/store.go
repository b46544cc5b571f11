package train

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"github.com/x448/float16"

	"roadstream/internal/formats/road"
	"roadstream/internal/logic/labelset"
	"roadstream/rules"
)

// truth is an example's labels. The bit after them is agentness, which background lacks.
type truth labelset.Mask

func truthOf(box road.Box) truth { return truth(box.Labels()) | 1<<rules.NumLabels }

func (t truth) has(column int) bool { return labelset.Mask(t).Has(column) }
func (t truth) positive() bool      { return t.has(rules.NumLabels) }

type example struct {
	features []float32
	truth    truth
}

// store keeps one net's examples on disk, in half precision, so that memory does not grow with them.
type store struct {
	file   *os.File
	count  int
	record []byte
}

// openStore keeps the first count examples that are there.
func openStore(path string, width, count int) (*store, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	s := &store{file, count, make([]byte, 8+2*width)}
	if info, err := file.Stat(); err != nil || info.Size() < int64(count*len(s.record)) {
		return nil, errors.Join(fmt.Errorf("%s is cut short; remove its folder to start afresh", path), err, file.Close())
	}
	return s, nil
}

func (s *store) add(e example) error {
	binary.LittleEndian.PutUint64(s.record, uint64(e.truth))
	for i, x := range e.features {
		const largest = 65504
		binary.LittleEndian.PutUint16(s.record[8+2*i:], float16.Fromfloat32(min(max(x, -largest), largest)).Bits())
	}
	_, err := s.file.WriteAt(s.record, int64(s.count*len(s.record)))
	s.count++
	return err
}

func (s *store) read(index int, features []float32) (truth, error) {
	_, err := s.file.ReadAt(s.record, int64(index*len(s.record)))
	for i := range features {
		features[i] = float16.Frombits(binary.LittleEndian.Uint16(s.record[8+2*i:])).Float32()
	}
	return truth(binary.LittleEndian.Uint64(s.record)), err
}

func total(stores []*store) (count int) {
	for _, s := range stores {
		count += s.count
	}
	return count
}
