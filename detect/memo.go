package detect

import (
	"hash/maphash"
	"slices"
	"sync"

	"roadstream/internal/media/picture"
)

// remembered is more pictures than the clips in flight bring, with 64 cameras.
const remembered = 256

// A memo remembers what a network made of the last few pictures. A picture comes again while nothing moves, and where
// clips overlap. The answer is the one that the network would give again, so a worker that lacks it is only slower.
type memo[T any] struct {
	mutex   sync.Mutex
	answers []*answer[T] // the one that was last asked for is last
}

type answer[T any] struct {
	pictureID
	get func() (T, error)
}

type pictureID struct {
	run    string
	width  int
	pixels uint64
}

var pixelSeed = maphash.MakeSeed()

// of returns what look gives for a run's picture. If that is being worked out already, it waits.
func (m *memo[T]) of(run string, p picture.RGB, look func() (T, error)) (T, error) {
	known := m.find(pictureID{run, p.Width, maphash.Bytes(pixelSeed, p.Pix)}, look)
	failed := true
	defer func() {
		if failed { // by an error or a panic, and another try may succeed
			m.forget(known)
		}
	}()
	value, err := known.get()
	failed = err != nil
	return value, err
}

func (m *memo[T]) forget(known *answer[T]) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.answers = slices.DeleteFunc(m.answers, func(a *answer[T]) bool { return a == known })
}

func (m *memo[T]) find(id pictureID, look func() (T, error)) *answer[T] {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	found := &answer[T]{id, sync.OnceValues(look)}
	if i := slices.IndexFunc(m.answers, func(a *answer[T]) bool { return a.pictureID == id }); i >= 0 {
		found = m.answers[i]
		m.answers = slices.Delete(m.answers, i, i+1)
	} else if len(m.answers) == remembered {
		m.answers = slices.Delete(m.answers, 0, 1)
	}
	m.answers = append(m.answers, found)
	return found
}
