package progress

import (
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzEscaping cuts the text in two writes, perhaps inside a character.
func FuzzEscaping(f *testing.F) {
	f.Add("a\x1b]0;title\x07\u009b2J\r\u202e\x9b\x7f", uint8(12))
	f.Add("straße\t1\n", uint8(5))
	f.Fuzz(func(t *testing.T, text string, cut uint8) {
		escaped := func(text string) string {
			var out strings.Builder
			w, at := Escaping(&out), min(int(cut), len(text))
			_, _ = io.WriteString(w, text[:at])
			_, _ = io.WriteString(w, text[at:]+"\n")
			return strings.TrimSuffix(out.String(), "\n")
		}
		unsafe := func(text string) bool {
			return !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && r != '\t' && steers(r) })
		}
		for _, shown := range []string{escaped(text), Printable(text), PrintableAttr(slog.Any("names", []string{text})).Value.String()} {
			if unsafe(shown) {
				t.Errorf("%q was shown as %q", text, shown)
			}
		}
		if !unsafe(text) && escaped(text) != text {
			t.Errorf("%q became %q", text, escaped(text))
		}
		encoded, _ := json.Marshal(text)
		var want, got string
		if err := errors.Join(json.Unmarshal(encoded, &want), json.Unmarshal([]byte(escaped(string(encoded))), &got)); err != nil || got != want {
			t.Errorf("the JSON of %q came to mean %q: %v", want, got, err)
		}
	})
}
