package event

import (
	"bytes"
	"fmt"

	"roadstream/internal/support/textfile"
)

// objectSplitter finds JSON objects however they are laid out: one to a line, over many lines, or in a list.
type objectSplitter struct {
	line    int // where the latest object began
	passed  int // line ends
	afterCR bool
	inList  bool
}

// split is a bufio.SplitFunc. It yields an object without waiting for what follows it. It also
// yields whatever stands where an object should, in pieces that end where one might begin.
func (s *objectSplitter) split(data []byte, atEOF bool) (advance int, object []byte, err error) {
	start := s.skipPunctuation(data)
	s.pass(data[:start])
	s.line = s.passed + 1
	switch rest := data[start:]; {
	case len(rest) == 0 && atEOF && s.inList:
		return 0, nil, fmt.Errorf("the list of events is not closed: %w", textfile.ErrCutShort)
	case len(rest) == 0, !atEOF && bytes.HasPrefix(byteOrderMark, rest):
		return start, nil, nil
	case rest[0] != '{':
		if end := bytes.IndexAny(rest, "{\r\n"); end >= 0 {
			rest = rest[:end]
		}
		s.pass(rest)
		return start + len(rest), rest, nil
	}
	size, whole := measureObject(data[start:])
	if !whole && !atEOF {
		return start, nil, nil
	}
	object = data[start : start+size]
	s.pass(object)
	return start + size, bytes.TrimSpace(object), nil
}

var byteOrderMark = []byte("\uFEFF")

// skipPunctuation returns the size of what lies before the next object.
func (s *objectSplitter) skipPunctuation(data []byte) int {
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == ' ', c == '\t', c == '\n', c == '\r', c == ',':
		case c == '[' && !s.inList, c == ']' && s.inList:
			s.inList = !s.inList
		case bytes.HasPrefix(data[i:], byteOrderMark): // as where files were joined
			i += len(byteOrderMark) - 1
		default:
			return i
		}
	}
	return len(data)
}

func (s *objectSplitter) pass(text []byte) {
	if len(text) == 0 {
		return
	}
	s.passed += bytes.Count(text, []byte("\n")) + bytes.Count(text, []byte("\r")) - bytes.Count(text, []byte("\r\n"))
	if s.afterCR && text[0] == '\n' {
		s.passed--
	}
	s.afterCR = text[len(text)-1] == '\r'
}

// measureObject finds the brace that closes the first one. A torn object ends with its line, or at
// a zero byte, so that it does not swallow the events after it.
func measureObject(data []byte) (size int, whole bool) {
	depth, quoted := 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == 0:
			return i + 1, true
		case c == '"':
			quoted = !quoted
		case c == '\n' || c == '\r':
			if quoted || bytes.HasPrefix(data[i+1:], []byte(`{"v":`)) {
				return i, true
			}
		case quoted:
			if c == '\\' && i+1 < len(data) && data[i+1] >= ' ' {
				i++
			}
		case c == '{':
			depth++
		case c == '}':
			depth--
			if depth == 0 {
				return i + 1, true
			}
		}
	}
	return len(data), false
}
