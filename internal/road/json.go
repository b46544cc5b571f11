package road

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
)

func newDecoder(src io.Reader) *json.Decoder {
	buffered := bufio.NewReaderSize(src, 1<<16)
	if start, _ := buffered.Peek(len(byteOrderMark)); string(start) == byteOrderMark {
		_, _ = buffered.Discard(len(byteOrderMark))
	}
	return json.NewDecoder(buffered)
}

// eachKey calls value to decode what follows each key of an object. Errors gain the path of keys.
func eachKey(dec *json.Decoder, value func(key string) error) error {
	if open, err := dec.Token(); err != nil {
		return explain(err)
	} else if open != json.Delim('{') {
		return fmt.Errorf("want a JSON object at byte %d", dec.InputOffset())
	}
	for dec.More() {
		token, err := dec.Token()
		if err != nil {
			return explain(err)
		}
		key, _ := token.(string)
		if err := value(key); err != nil {
			return fmt.Errorf("%s: %w", key, explain(err))
		}
	}
	_, err := dec.Token()
	return explain(err)
}

func explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the file ends too soon")
	}
	if wrong, is := err.(*json.UnmarshalTypeError); is { //nolint:errorlint // one that is wrapped has been explained
		return fmt.Errorf("%s cannot be the %s", cmp.Or(wrong.Field, "this"), wrong.Value)
	}
	return err
}

// ignored takes any JSON value and keeps none of it.
type ignored struct{}

func (*ignored) UnmarshalJSON([]byte) error { return nil }

// number is a float that null cannot stand for.
type number float64

func (n *number) UnmarshalJSON(text []byte) error {
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return fmt.Errorf("want a number, not %.40s", text)
	}
	*n = number(value)
	return nil
}
