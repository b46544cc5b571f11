package report

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"roadstream/internal/support/textfile"
)

// Label is one row of a table of impacts.
type Label struct {
	Line   int
	Clip   string
	Impact *float64 // seconds into the clip; nil if the row says that it has none
}

// ReadTruth reads a CSV with the columns clip and impact.
func ReadTruth(path string) ([]Label, error) {
	text, err := textfile.Read(path, 16<<20)
	if err != nil {
		return nil, err
	}
	for _, delimiter := range ",;\t" {
		rows := csv.NewReader(strings.NewReader(textfile.WithLineFeeds(text)))
		rows.Comma, rows.FieldsPerRecord, rows.TrimLeadingSpace = delimiter, -1, delimiter != '\t'
		if header := findHeader(rows); header != nil {
			labels, err := readLabels(rows, header)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			return labels, nil
		}
	}
	return nil, fmt.Errorf(`%s: want CSV with a header that has the columns "clip" and "impact"`, path)
}

// findHeader passes over any titles. It returns the header in lower case, or nil.
func findHeader(rows *csv.Reader) []string {
	for {
		cells, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		for i, cell := range cells {
			cells[i] = strings.ToLower(strings.TrimSpace(cell))
		}
		if err == nil && slices.Contains(cells, "clip") && slices.Contains(cells, "impact") {
			return cells
		}
	}
}

func readLabels(rows *csv.Reader, header []string) (labels []Label, err error) {
	clip, impact := slices.Index(header, "clip"), slices.Index(header, "impact")
	if slices.Contains(header[clip+1:], "clip") || slices.Contains(header[impact+1:], "impact") {
		return nil, errors.New(`two columns are called "clip", or two "impact"`)
	}
	for {
		cells, err := rows.Read()
		switch {
		case errors.Is(err, io.EOF):
			return labels, nil
		case err != nil:
			return nil, err
		case strings.TrimSpace(strings.Join(cells, "")) == "":
			continue
		}
		line, _ := rows.FieldPos(0)
		if len(cells) <= max(clip, impact) || strings.Join(cells[min(len(header), len(cells)):], "") != "" {
			return nil, fmt.Errorf("line %d: it has %d cells, and the header has %d", line, len(cells), len(header))
		}
		label := Label{Line: line, Clip: strings.TrimSpace(cells[clip])}
		if label.Impact, err = readImpact(strings.TrimSpace(cells[impact]), rows.Comma); err != nil {
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		labels = append(labels, label)
	}
}

func readImpact(cell string, delimiter rune) (*float64, error) {
	if cell == "" {
		return nil, nil
	}
	number := cell
	if delimiter != ',' { // as spreadsheets save decimal commas
		number = strings.Replace(cell, ",", ".", 1)
	}
	seconds, err := strconv.ParseFloat(number, 64)
	if err != nil || !(seconds >= 0) || math.IsInf(seconds, 0) {
		return nil, fmt.Errorf("an impact is the seconds into its clip, such as 2.5, or is empty; not %.40q", cell)
	}
	return &seconds, nil
}
