package event_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"roadstream/event"
)

func compileSchema(t *testing.T) *jsonschema.Schema {
	schema, err := jsonschema.NewCompiler().Compile("schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

// The schema allows keys that it does not know, so validation alone would not notice a new one.
func TestSchemaHasEveryKey(t *testing.T) {
	var compare func(path string, kind reflect.Type, schema *jsonschema.Schema)
	compare = func(path string, kind reflect.Type, schema *jsonschema.Schema) {
		properties := map[string]*jsonschema.Schema{}
		var required []string
		for part := schema; part != nil; part = part.Ref {
			maps.Copy(properties, part.Properties)
			required = append(required, part.Required...)
			if part.Items2020 != nil {
				compare(path, kind.Elem(), part.Items2020)
			}
		}
		if kind.Kind() == reflect.Pointer {
			kind = kind.Elem()
		}
		if kind.Kind() != reflect.Struct {
			return
		}
		for _, field := range reflect.VisibleFields(kind) {
			key, _, optional := strings.Cut(field.Tag.Get("json"), ",")
			switch {
			case field.Anonymous:
			case properties[key] == nil:
				t.Errorf("schema.json lacks %s%s", path, key)
			case optional == slices.Contains(required, key):
				t.Errorf("schema.json and package event differ on whether %s%s is required", path, key)
			default:
				compare(path+key+".", field.Type, properties[key])
			}
			delete(properties, key)
		}
		for key := range properties {
			t.Errorf("package event lacks %s%s", path, key)
		}
	}
	compare("", reflect.TypeFor[event.Event](), compileSchema(t))
}

func TestSchemaRefusesWhatIsWrong(t *testing.T) {
	schema := compileSchema(t)
	allValid := func(text string) bool {
		for line := range strings.Lines(text) {
			value, err := jsonschema.UnmarshalJSON(strings.NewReader(line))
			if err != nil {
				t.Fatal(err)
			}
			if schema.Validate(value) != nil {
				return false
			}
		}
		return true
	}
	for _, change := range []struct {
		from, to string
		valid    bool
	}{
		{"", "", true},
		{`"type":"update"`, `"type":"later","later":1`, true},
		{`"ego"`, `"position":{"lat":-1,"lon":180,"speed":0,"heading":0},"ego"`, true},
		{`"ego"`, `"position":{"lat":-1,"lon":180,"speed":0,"heading":360},"ego"`, false},
		{`"ego"`, `"position":{"lat":-1,"lon":180},"ego"`, false},
		{`"type":"update"`, `"type":"cleared","rule":"r","first_frame":1,"incident":{"start":0,"end":0}`, true},
		{`"type":"update"`, `"type":"cleared","rule":"r","first_frame":1`, false},
		{`"type":"update"`, `"type":"alert","rule":"r","severity":"high"`, true},
		{`"type":"update"`, `"type":"alert_cleared","rule":"r","severity":"high"`, false},
		{`"type":"update"`, `"type":"camera"`, false},
		{`"objects":[],`, ``, false},
		{`"locations":[],"scores"`, `"locations":null,"scores"`, false},
		{`0.2,1]`, `0.2,1.1]`, false},
		{`"first_frame":3,`, ``, false},
	} {
		if allValid(strings.Replace(lines, change.from, change.to, 1)) != change.valid {
			t.Errorf("with %s for %s, valid should be %v", change.to, change.from, change.valid)
		}
	}
}
