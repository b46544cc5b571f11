package output

import (
	"strings"
	"unicode"
)

// CSVText keeps a spreadsheet from taking a user's text for a formula, by putting an apostrophe first.
// Numbers must not go through it.
func CSVText(text string) string {
	if strings.IndexAny(strings.TrimLeftFunc(text, unicode.IsSpace), "=+-@＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}
