package output

import (
	"cmp"
	"strings"
	"unicode"
)

// Slug makes of any text a part of a file's name that is safe in a shell and on any file system.
func Slug(text string) string {
	const maxBytes = 80
	parts := strings.FieldsFunc(text, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && r != '_' })
	joined := strings.Join(parts, "-")
	return cmp.Or(strings.ToValidUTF8(joined[:min(len(joined), maxBytes)], ""), "unnamed")
}
