package main

import (
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"roadstream/internal/media/footage"
)

// settingsOf lists the flags that change events, for a run's setup. They have their name in the tag "setting", and are
// left out at their defaults. A file goes by its name and its content, since it may move or be replaced.
func settingsOf(flags any) map[string]string {
	settings, values := map[string]string{}, reflect.ValueOf(flags)
	for _, field := range reflect.VisibleFields(values.Type()) {
		name, isFile := strings.CutSuffix(field.Tag.Get("setting"), ",file")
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
		if isFile {
			if id, err := footage.ID(text); err == nil { // or it is a list of names, or loading it will fail
				text = fmt.Sprintf("%s (%.8s)", filepath.Base(text), id)
			}
		}
		if text != field.Tag.Get("default") {
			settings[name] = text
		}
	}
	return settings
}
