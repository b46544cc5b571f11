package road

import (
	"fmt"
	"slices"
	"strings"
)

// split finds a line's fields. Its separator is the first one that puts a frame in the second field,
// or else, as in a header, the one that gives the most fields.
func (r *Reader) split(line string) (err error) {
	plainFields := r.plainFields()
	r.fields, err = splitAtCommas(r.fields[:0], strings.TrimSpace(line), plainFields)
	if err == nil && r.hasLabelColumns && len(r.fields) == plainFields-1 &&
		strings.HasSuffix(strings.TrimSpace(line), ",") {
		r.fields = append(r.fields, "") // the header shows that the last comma comes before a field
	}
	if err == nil && hasFrame(r.fields) {
		if strings.Contains(line, `"`) {
			usePoints(r.fields)
		}
		return nil
	}
	for _, separator := range []string{";", "\t", " "} {
		fields := splitAt(separator, line, plainFields)
		if hasFrame(fields) && len(fields) > scoresField {
			r.fields = usePoints(fields)
			return nil
		}
		if len(fields) > max(len(r.fields), scoresField) && separator != " " ||
			len(r.fields) == 1 && len(fields) >= plainFields {
			r.fields, err = fields, nil
		}
	}
	return err
}

func hasFrame(fields []string) bool {
	if len(fields) <= frameField {
		return false
	}
	_, ok := frameNumber(fields[frameField])
	return ok
}

// usePoints replaces decimal commas. No number of a dump is large enough for a comma to mark thousands.
func usePoints(fields []string) []string {
	for i := boxField; i < len(fields); i++ {
		if strings.Count(fields[i], ",") == 1 && !strings.Contains(fields[i], ".") {
			fields[i] = strings.Replace(fields[i], ",", ".", 1)
		}
	}
	return fields
}

// splitAt splits a line as a spreadsheet or a script writes it, with or without a last separator.
func splitAt(separator, line string, plainFields int) []string {
	line = strings.TrimLeft(strings.TrimRight(line, "\r\n"), " ")
	name, rest, _ := strings.Cut(line, separator)
	name = strings.TrimSpace(name)
	if strings.HasPrefix(line, `"`) {
		var ok bool
		name, rest, ok = cutQuoted(line, separator)
		if !ok {
			return nil
		}
	}
	fields := strings.Split(rest, separator)
	if aligned := strings.Fields(rest); separator == " " && len(aligned) >= plainFields-1 {
		fields = aligned
	}
	for i, field := range fields {
		fields[i] = strings.Trim(field, "\" \t")
	}
	fields = slices.Insert(fields, videoField, name)
	for len(fields) > plainFields && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	return fields
}

// splitAtCommas appends the fields of text, less the empty one after a trailing comma.
func splitAtCommas(fields []string, text string, plainFields int) ([]string, error) {
	endsQuoted := strings.HasSuffix(text, `,""`)
	for text != "" {
		field, rest, _ := strings.Cut(text, ",")
		field = strings.TrimSpace(field)
		if strings.HasPrefix(field, `"`) {
			var ok bool
			field, rest, ok = cutQuoted(strings.TrimSpace(text), ",")
			if !ok {
				return fields, fmt.Errorf("field %d: its quote does not close at the end of the field", len(fields)+1)
			}
		}
		fields, text = append(fields, field), rest
	}
	if len(fields) == plainFields+1 && endsQuoted { // a quoted empty field after the last comma
		fields = fields[:plainFields]
	}
	return fields, nil
}

// cutQuoted takes a quoted field and its separator from the start of text.
func cutQuoted(text, separator string) (field, rest string, ok bool) {
	for i := 1; i < len(text); i++ {
		switch {
		case strings.HasPrefix(text[i:], `""`):
			i++
		case text[i] == '"':
			between, rest, _ := strings.Cut(text[i+1:], separator)
			return strings.ReplaceAll(text[1:i], `""`, `"`), rest, strings.TrimSpace(between) == ""
		}
	}
	return "", "", false
}
