package textfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
)

// WholeNumber reads 36, and also 36.0 and 3.6e1, as programs that have only floats write it.
func WholeNumber(text string) (int, bool) {
	if n, err := strconv.Atoi(text); err == nil {
		return n, true
	}
	x, err := strconv.ParseFloat(text, 64)
	return int(x), err == nil && x == math.Trunc(x) && math.Abs(x) < 1<<53
}

// DecodeJSON is json.Unmarshal, but takes any WholeNumber for an integer, and explains its errors.
func DecodeJSON(text []byte, v any) error {
	err := json.Unmarshal(text, v)
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); wrongType {
		err = json.Unmarshal(stringOrNumber.ReplaceAllFunc(text, asInteger), v)
	}
	return ExplainJSON(err)
}

var stringOrNumber = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*`)

func asInteger(token []byte) []byte {
	if n, ok := WholeNumber(string(token)); ok {
		return strconv.AppendInt(nil, int64(n), 10)
	}
	return bytes.Clone(token)
}

// ErrCutShort is an io.ErrUnexpectedEOF in plain words.
var ErrCutShort error = cutShort{}

type cutShort struct{}

func (cutShort) Error() string        { return "the text ends too soon" }
func (cutShort) Is(target error) bool { return target == io.ErrUnexpectedEOF }

var strayCharacter = regexp.MustCompile(`^invalid character ('.+?') `)

// ExplainJSON says an error of encoding/json in the words of the file. Any other error passes.
func ExplainJSON(err error) error {
	switch wrong := err.(type) { //nolint:errorlint // one that is wrapped has been explained
	case *json.UnmarshalTypeError:
		field := wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:]
		return fmt.Errorf("%s is %.40s, want %s", cmp.Or(field, "a value"), valueInWords(wrong.Value), typeInWords(wrong.Type))
	case *json.SyntaxError:
		if stray := strayCharacter.FindStringSubmatch(wrong.Error()); stray != nil {
			return fmt.Errorf("this is not JSON: %s is out of place%s", stray[1], likelyCause(stray[1]))
		}
		if strings.HasPrefix(wrong.Error(), "unexpected end") {
			return ErrCutShort
		}
		return errors.New("this is not JSON: a comma or a colon is missing, or lists are nested too deep")
	}
	if err == io.EOF || err == io.ErrUnexpectedEOF { //nolint:errorlint // as above
		return ErrCutShort
	}
	return err
}

// likelyCause names what other languages allow, and JSON does not.
func likelyCause(stray string) string {
	switch stray {
	case "'N'", "'I'":
		return "; JSON has no NaN, None or Infinity"
	case "'}'", "']'":
		return "; look for a spare comma before it"
	case "'/'", "'#'":
		return "; JSON has no comments"
	}
	return ""
}

func valueInWords(value string) string {
	if digits, ok := strings.CutPrefix(value, "number "); ok {
		return digits
	}
	words := map[string]string{"string": "text in quotes", "array": "a list", "object": "an object", "bool": "true or false", "number": "a number"}
	return cmp.Or(words[value], value)
}

func typeInWords(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case zero.CanInt():
		return "a whole number"
	case zero.CanUint():
		return "a whole number from 0"
	case zero.CanFloat():
		return "a number"
	case t.Kind() == reflect.String:
		return "text in quotes"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Array:
		return "a list"
	}
	return "an object"
}
