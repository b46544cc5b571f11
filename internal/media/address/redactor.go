package address

import (
	"log/slog"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	urlToEnd  = regexp.MustCompile(`(?is)(?:[a-z][a-z0-9+.-]*://|(?:rtsps?|https?|mqtts?):/)[^/].*`)
	onlyHosts = regexp.MustCompile(`^(?:\w+://[\w.-]+(?::\d+)?/?,?)+$`)
	userInfo  = regexp.MustCompile(`(?i)([a-z]:/+)\S*@`)
)

// Redactor hides credentials in messages on their way out. A URL that the user gave is known whole,
// spaces and all, and shrinks to its scheme and host. Any other loses what comes before its @.
type Redactor struct {
	shown map[string]string // in place of each text that is hidden
	typed *strings.Replacer
}

// NewRedactor covers each URL as it was typed, quoted, and taken for a path.
func NewRedactor(typed []string) Redactor { return Redactor{}.With(typed...) }

// With covers more URLs.
func (r Redactor) With(typed ...string) Redactor {
	more := map[string]string{}
	for _, text := range typed {
		if url := urlToEnd.FindString(text); url != "" && !onlyHosts.MatchString(url) {
			more[url] = Redact(url)
			if path := filepath.Clean(url); strings.Contains(path, ":/") {
				more[path] = Redact(url)
			}
		}
	}
	return r.hiding(more)
}

// WithSecret covers a text wherever it stands, unless it is so short that it would be found in ordinary words.
func (r Redactor) WithSecret(secret, shown string) Redactor {
	if len(secret) < 4 {
		return r
	}
	return r.hiding(map[string]string{secret: shown})
}

func (r Redactor) hiding(shown map[string]string) Redactor {
	maps.Copy(shown, r.shown)
	var pairs []string
	// One may begin with another.
	for _, text := range slices.SortedFunc(maps.Keys(shown), func(a, b string) int { return len(b) - len(a) }) {
		quoted := strconv.Quote(text)
		pairs = append(pairs, text, shown[text], quoted[1:len(quoted)-1], shown[text])
	}
	return Redactor{shown, strings.NewReplacer(pairs...)}
}

// Message returns the message without credentials.
func (r Redactor) Message(message string) string {
	return userInfo.ReplaceAllStringFunc(r.typed.Replace(message), func(url string) string {
		if strings.HasSuffix(url, "://USER:PASSWORD@") { // a hint on how to write one
			return url
		}
		return userInfo.ReplaceAllString(url, "$1")
	})
}

// Attr is for a log handler's ReplaceAttr.
func (r Redactor) Attr(_ []string, attr slog.Attr) slog.Attr {
	switch value := attr.Value.Any().(type) {
	case string:
		return slog.String(attr.Key, r.Message(value))
	case error:
		return slog.String(attr.Key, r.Message(value.Error()))
	}
	return attr
}
