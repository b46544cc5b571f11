package monitor

import (
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	unreadyAfter = 15 * time.Second
	stuckAfter   = 2 * time.Minute
)

type task struct {
	what  string
	began time.Time
}

var tasks sync.Map // of *task

// Doing notes a step that should take moments, until done is called. If it lasts, the process is first
// unready, and then not alive. It is not for a wait that a restart cannot end, as for a camera or a webhook.
func Doing(what string) (done func()) {
	t := &task{what, time.Now()}
	tasks.Store(t, nil)
	return func() { tasks.Delete(t) }
}

// Alive returns an error if a stage is stuck, so that a watchdog should restart the process.
func Alive() error { return overdue(stuckAfter) }

func overdue(limit time.Duration) (err error) {
	for key := range tasks.Range {
		if t := key.(*task); time.Since(t.began) > limit {
			err = errors.Join(err, fmt.Errorf("%s has taken %s", t.what, time.Since(t.began).Round(time.Second)))
		}
	}
	return err
}
