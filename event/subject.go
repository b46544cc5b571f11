package event

import (
	"fmt"
	"strings"
	"unicode"
)

const subjectPrefix = "road.events."

// Subject returns the NATS subject that e is published on: road.events.<source>.<type>,
// or road.events.<source>.<type>.<agent> for an event about one tube.
func (e *Event) Subject() string {
	subject := subjectPrefix + Token(e.Source) + "." + Token(string(e.Type))
	if e.Object != nil {
		subject += "." + Token(e.Object.Agent)
	}
	return subject
}

// Token returns a name as it stands in a subject. Dots, wildcards, spaces, control characters and
// the percent sign are percent-encoded, so url.PathUnescape gives the name back.
func Token(name string) string {
	var token strings.Builder
	for _, r := range name {
		if !strings.ContainsRune(".*>%", r) && !unicode.IsSpace(r) && !unicode.IsControl(r) {
			token.WriteRune(r)
			continue
		}
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&token, "%%%02X", b)
		}
	}
	return token.String()
}
