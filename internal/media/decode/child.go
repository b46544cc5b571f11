package decode

import (
	"encoding/gob"
	"errors"
	"os"
	"os/signal"
	"syscall"
)

// RunChild returns at once unless this process was started by Open, in which
// case it decodes and exits. main and TestMain must call it first.
func RunChild() {
	if os.Getenv(childVariable) == "" {
		return
	}
	// A service manager signals every process. The parent decides what stopping means.
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM)

	requests := make(chan request)
	go func() {
		for parent := gob.NewDecoder(os.Stdin); ; {
			var r request
			if parent.Decode(&r) != nil { // however the parent dies, the kernel closes its end of this pipe
				os.Exit(1)
			}
			requests <- r
		}
	}()

	messages := gob.NewEncoder(os.NewFile(messagesFD, "messages"))
	send := func(m message) {
		if err := messages.Encode(m); err != nil {
			os.Exit(1)
		}
	}
	for r := range requests {
		send(message{Started: true})
		clean, err := r.serve(send)
		end := endingOf(err)
		end.Reusable = clean && err == nil
		if send(message{End: &end}); !end.Reusable {
			os.Exit(0)
		}
	}
}

// The parent writes gob-encoded requests to the child's standard input, and
// holds that open for as long as it wants the child to live. The child answers
// with messages on a pipe of their own, as OpenCV prints to standard output.
const (
	childVariable = "ROADSTREAM_DECODER_CHILD"
	messagesFD    = 3
)

// A request is for a survey, if that has paths, or else for frames.
type request struct {
	Options Options
	Survey  Survey
	Probe   bool // only the Info is wanted
}

// serve reports whether it has closed all that it opened.
func (r request) serve(send func(message)) (clean bool, err error) {
	if len(r.Survey.Paths) > 0 {
		return true, survey(r.Survey, send)
	}
	return stream(r, send)
}

// The messages are Started, then Info, frames and End. A video's Info comes with Found, and a survey has only that.
// An empty message says that the child is busy with frames that are not wanted.
type message struct {
	Started bool
	Info    *Info
	Found   *finding
	Frame   *Frame
	End     *ending
}

// An ending is an error, or the lack of one, on its way between processes.
type ending struct {
	Cause     string
	Truncated bool
	System    bool
	Reusable  bool // the child waits for another request
}

func endingOf(err error) ending {
	if err == nil {
		return ending{}
	}
	_, system := errors.AsType[syscall.Errno](err)
	return ending{Cause: err.Error(), Truncated: errors.Is(err, ErrTruncated), System: system}
}

func (e *ending) Error() string { return e.Cause }

func (e *ending) Is(target error) bool {
	return e.Truncated && target == ErrTruncated || e.System && target == ErrSystem
}
