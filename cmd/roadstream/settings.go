package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"roadstream/internal/media/footage"
	"roadstream/internal/support/textfile"
)

// settingsOf lists the flags that change events, for a run's setup. They have their name in the tag "setting", and are
// left out at their defaults. A file goes by its name and its content, since it may move or be replaced.
func settingsOf(flags any) map[string]string {
	settings, values := map[string]string{}, reflect.ValueOf(flags)
	for _, field := range reflect.VisibleFields(values.Type()) {
		name, kind, _ := strings.Cut(field.Tag.Get("setting"), ",")
		value := values.FieldByIndex(field.Index)
		if name == "" || value.IsZero() {
			continue
		}
		text := fmt.Sprint(reflect.Indirect(value))
		switch value := value.Interface().(type) {
		case []string:
			text = strings.Join(value, " ")
		case time.Time:
			text = value.Format(time.RFC3339Nano)
		}
		if id := contentID(kind, text); id != "" {
			text = fmt.Sprintf("%s (%.8s)", filepath.Base(text), id)
		}
		if text != field.Tag.Get("default") {
			settings[name] = text
		}
	}
	return settings
}

// contentID is empty for a value that is no file. That of a text does not depend on how it was saved.
func contentID(kind, path string) string {
	const maxText = 16 << 20
	if info, err := os.Stat(path); kind == "" || err != nil || info.Mode()&fs.ModeNamedPipe != 0 { // which can be read only once
		return ""
	}
	switch kind {
	case "file":
		if id, err := footage.ID(path); err == nil {
			return id
		}
	case "text":
		if text, err := textfile.Read(path, maxText); err == nil {
			return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(strings.Fields(text), ""))))
		}
	}
	return ""
}
