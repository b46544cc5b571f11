package road

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"

	"roadstream/internal/support/textfile"
)

// eachKeyOfFile is eachKey for a file that holds one object. Errors gain the line.
func eachKeyOfFile(src io.Reader, value func(dec *json.Decoder, key string) error) error {
	var read, ahead newlineCounter
	dec := json.NewDecoder(io.TeeReader(textfile.AsUTF8(bufio.NewReaderSize(src, 1<<16)), &read))
	err := eachKey(dec, func(key string) error { return value(dec, key) })
	if err == nil {
		if _, err := dec.Token(); errors.Is(err, io.EOF) {
			return nil
		}
		err = errors.New("text follows the closing brace")
	}
	_, _ = io.Copy(&ahead, dec.Buffered())
	return fmt.Errorf("near line %d: %w", read-ahead+1, err)
}

type newlineCounter int

func (c *newlineCounter) Write(text []byte) (int, error) {
	*c += newlineCounter(bytes.Count(text, []byte{'\n'}))
	return len(text), nil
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
	return textfile.ExplainJSON(err)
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

// wholeNumber is a number from 0, which may be written as 36.0. Like a missing one, null is 0.
type wholeNumber int

func (w *wholeNumber) UnmarshalJSON(text []byte) error {
	value, ok := textfile.WholeNumber(string(text))
	if string(text) != "null" && (!ok || value < 0) {
		return fmt.Errorf("want a whole number from 0, not %.40s", text)
	}
	*w = wholeNumber(value)
	return nil
}

// labelID is a wholeNumber that null cannot stand for, since 0 is a label.
type labelID uint

func (i *labelID) UnmarshalJSON(text []byte) error {
	value, ok := textfile.WholeNumber(string(text))
	if !ok || value < 0 {
		return fmt.Errorf("want a label's id, which is a whole number from 0, not %.40s", text)
	}
	*i = labelID(value)
	return nil
}
