// Package textfile reads a file as an editor or a spreadsheet saved it.
package textfile

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// AsUTF8 decodes what a byte-order mark names. Text without one passes at no cost.
func AsUTF8(text *bufio.Reader) io.Reader {
	if first, _ := text.Peek(1); len(first) == 0 || first[0] < utf8.RuneSelf {
		return text
	}
	return transform.NewReader(text, unicode.BOMOverride(transform.Nop))
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// WithLineFeeds ends every line with a line feed alone.
func WithLineFeeds(text string) string { return lineEnds.Replace(text) }

var separatorHint = regexp.MustCompile(`(?i)^"?sep=.[",;\s]*$`)

// IsSeparatorHint reports whether line is one such as sep=; which tells a spreadsheet how to split the rest.
func IsSeparatorHint(line string) bool { return separatorHint.MatchString(line) }

// Read reads UTF-8, or whatever a byte-order mark names.
func Read(path string, limit int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), int64(limit)+1))
	if len(text) > limit {
		return "", fmt.Errorf("%s is over the limit of %s", path, humanize.IBytes(uint64(limit)))
	}
	return string(text), err
}
