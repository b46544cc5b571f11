package progress

import (
	"fmt"
	"io"
	"log/slog"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable returns text as one line that cannot steer a terminal. A control character becomes its
// escape in JSON, such as \u001b.
func Printable(text string) string { return string(appendPrintable(nil, []byte(text), "")) }

// PrintableAttr is for a log handler's ReplaceAttr.
func PrintableAttr(attr slog.Attr) slog.Attr {
	if kind := attr.Value.Kind(); kind != slog.KindString && kind != slog.KindAny {
		return attr
	}
	text := attr.Value.String()
	kept := "\n\t" // a value is quoted if it has these
	if attr.Key == slog.MessageKey {
		kept = ""
	}
	if shown := string(appendPrintable(nil, []byte(text), kept)); shown != text {
		return slog.String(attr.Key, shown)
	}
	return attr
}

// Escaping returns a writer that makes lines Printable, but keeps their newlines and tabs. JSON means
// the same after it. The writer is not safe for concurrent use.
func Escaping(out io.Writer) io.Writer { return &escaper{out: out} }

type escaper struct {
	out     io.Writer
	pending []byte // the start of a character that the last write cut
	escaped []byte
}

func (e *escaper) Write(text []byte) (int, error) {
	e.pending = append(e.pending, text...)
	whole := len(e.pending)
	for i := max(0, whole-utf8.UTFMax); i < whole; i++ {
		if !utf8.FullRune(e.pending[i:]) {
			whole = i
		}
	}
	e.escaped = appendPrintable(e.escaped[:0], e.pending[:whole], "\n\t")
	e.pending = append(e.pending[:0], e.pending[whole:]...)
	if _, err := e.out.Write(e.escaped); err != nil {
		return 0, err
	}
	return len(text), nil
}

func appendPrintable(dst, text []byte, kept string) []byte {
	for len(text) > 0 {
		plain := 0
		for plain < len(text) && text[plain] >= ' ' && text[plain] <= '~' {
			plain++
		}
		dst, text = append(dst, text[:plain]...), text[plain:]
		if len(text) == 0 {
			break
		}
		r, size := utf8.DecodeRune(text)
		if steers(r) && !strings.ContainsRune(kept, r) {
			dst = fmt.Appendf(dst, `\u%04x`, r)
		} else {
			dst = utf8.AppendRune(dst, r) // a byte that is not UTF-8 may be a control in another encoding
		}
		text = text[size:]
	}
	return dst
}

// steers includes the characters that reverse the text after them.
func steers(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
