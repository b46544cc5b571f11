package main

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"roadstream/internal/media/address"
	"roadstream/internal/support/configfile"
)

// sourceKeys are a source's own, and then the flags that it may have a value of its own for.
var sourceKeys = []string{
	"name", "from", "kind", "certificate",
	"fov", "traffic", "upside-down", "fps", "source-fps", "size", "stride", "quality", "start-time", "timezone", "camera-timeout",
}

// flagOfKey has the keys whose flags are named otherwise.
var flagOfKey = map[string]string{"kind": "camera", "certificate": "camera-cert"}

// ownSettings are what the file says of one source.
type ownSettings struct {
	name, argument string
	values         map[string]reflect.Value // by flag
	places         places
}

// sources returns them as the command line would have them. Each is an argument, or has keys.
func (c *config) sources(list configfile.Value) (arguments []string, all []ownSettings, err error) {
	for _, item := range list.Items() {
		own, err := c.source(item)
		if err != nil {
			return nil, nil, err
		}
		if own.name != "" && slices.ContainsFunc(all, func(other ownSettings) bool { return other.name == own.name }) {
			return nil, nil, item.Errorf("another source is already named %q", own.name)
		}
		arguments, all = append(arguments, own.argument), append(all, own)
	}
	return arguments, all, nil
}

func (c *config) source(item configfile.Value) (own ownSettings, err error) {
	own.values = map[string]reflect.Value{}
	fields, from := []configfile.Value{item}, item
	if item.HasKeys() {
		if fields, err = item.Fields(sourceKeys...); err != nil {
			return own, err
		}
	}
	for _, field := range fields {
		switch key := field.Key(); key {
		case "name":
			if own.name, err = textOf(field, true); strings.Contains(own.name, "=") {
				err = field.Errorf("a name cannot have = in it")
			}
		case "from", "sources":
			from = field
			own.argument, err = textOf(field, false)
		default:
			var text string
			flag := c.flags[cmp.Or(flagOfKey[key], key)]
			text, own.values[flag.Name], err = c.parse(field, flag)
			own.places = append(own.places, place{flag.Name, text, field})
		}
		if err != nil {
			return own, err
		}
	}
	if own.argument == "" {
		return own, item.Errorf("this source needs a URL or a path, as in from: /dev/video0")
	}
	if address.IsURL(own.argument) {
		if err := address.CheckURL(own.argument); err != nil {
			return own, from.Errorf("%w", err)
		}
		if _, variables, _ := from.Text(); own.name == "" && len(variables) > 0 {
			return own, from.Errorf("give this source a name, or it would be named after a URL that holds a secret")
		}
	}
	c.places = append(c.places, place{text: own.argument, Value: from})
	if own.name != "" {
		own.argument = own.name + "=" + own.argument
	}
	return own, nil
}

// over returns the flags with the source's own values in their place. A value for NAME= still comes first.
func (own ownSettings) over(flags ingestFlags) ingestFlags {
	flags.own = nil
	fields := reflect.ValueOf(&flags).Elem()
	for _, field := range reflect.VisibleFields(fields.Type()) {
		value, has := own.values[cmp.Or(field.Tag.Get("name"), field.Tag.Get("setting"))]
		if !has {
			continue
		}
		target := fields.FieldByIndex(field.Index)
		if general, isList := target.Interface().([]string); isList {
			kept := slices.DeleteFunc(slices.Clone(general), func(given string) bool {
				return !strings.Contains(given, "=") && given != upsideDown
			})
			value = reflect.AppendSlice(reflect.ValueOf(kept), value)
		}
		target.Set(value)
	}
	return flags
}
