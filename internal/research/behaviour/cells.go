package behaviour

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"roadstream/internal/support/textfile"
)

var (
	// commentedHeader is as NumPy writes one.
	commentedHeader = regexp.MustCompile(`(?i)\A#[ ]*((?:frame[ \t,;]+id|id[ \t,;]+frame)[ \t,;])`)
	// measure is a number with a unit or with marks between thousands, which must not pass for text.
	measure   = regexp.MustCompile(`^[-+−($€£]*\d[\d.,'\pZ]*[\pL%°/)€]{0,4}$`)
	thousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}$`)
	blanks    = regexp.MustCompile(`[ \t]+`)
)

// table gives the cells of a text, and the numbers in them.
type table struct {
	text      string
	delimiter rune

	// Examples of the decimal marks in the numbers read so far.
	withPoint, withComma string
	commaIsDecimal       bool // some number's comma cannot mark thousands
}

// blankTitles empties the lines above the header, so that the others keep their numbers. A line
// that starts with numbers may be a row, so the search ends there.
func blankTitles(text string) string {
	if first, _, _ := strings.Cut(text, "\n"); textfile.IsSeparatorHint(first) {
		text = text[len(first):]
	}
	start := 0
	for line := range strings.Lines(text) {
		cells := strings.FieldsFunc(strings.ToLower(line), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;"`, r) })
		if !strings.HasPrefix(line, "#") && slices.Contains(cells, "frame") && slices.Contains(cells, "id") {
			return strings.Repeat("\n", strings.Count(text[:start], "\n")) + text[start:]
		}
		if len(cells) > 1 && isNumber(cells[0]) && isNumber(cells[1]) {
			break
		}
		start += len(line)
	}
	return text
}

// isUnits reports whether the row under a header has nothing like a number in it.
func isUnits(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool {
		return isNumber(cell) || measure.MatchString(cell) && !strings.HasPrefix(cell, "1/")
	})
}

// newTable takes the delimiter from the header, or else the first row.
func newTable(text string) *table {
	text = blankTitles(commentedHeader.ReplaceAllString(textfile.WithLineFeeds(text), "$1"))
	first, evenTabs := "", true
	for line := range strings.Lines(text) {
		if trimmed := strings.TrimSpace(line); trimmed == "" || trimmed[0] == '#' {
			continue
		}
		if first == "" {
			first = line
		}
		evenTabs = evenTabs && strings.Count(line, "\t") == strings.Count(first, "\t")
	}
	words := strings.Fields(first)
	switch {
	case strings.Contains(first, ";"):
		return &table{text: text, delimiter: ';', commaIsDecimal: true}
	case strings.Contains(first, ",") && (len(words) != 4 || slices.ContainsFunc(words, func(word string) bool { return !isNumber(word) })):
		return &table{text: text, delimiter: ','}
	case evenTabs && strings.Count(strings.TrimSpace(first), "\t") >= 2 && !strings.Contains("\t"+first, "\t\t"):
		return &table{text: text, delimiter: '\t'} // a cell may be empty, or hold spaces
	}
	return &table{text: blanks.ReplaceAllString(text, " "), delimiter: ' '}
}

// each visits the rows that are not blank, with their cells trimmed.
func (t *table) each(visit func(line int, cells []string) error) error {
	rows := csv.NewReader(strings.NewReader(t.text))
	rows.Comma, rows.Comment, rows.FieldsPerRecord, rows.TrimLeadingSpace = t.delimiter, '#', -1, t.delimiter != '\t'
	for {
		cells, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if wrong, ok := errors.AsType[*csv.ParseError](err); ok {
			return fmt.Errorf(`line %d: a quote is out of place; put quotes around the whole field, and write "" for one inside it`, wrong.StartLine)
		} else if err != nil {
			return err
		}
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
		if slices.Max(cells) == "" {
			continue
		}
		line, _ := rows.FieldPos(0)
		if err := visit(line, cells); err != nil {
			return err
		}
	}
}

// survey finds the columns that have nothing like a number under the first row.
func (t *table) survey() (isText map[int]bool, err error) {
	isText, first := map[int]bool{}, true
	return isText, t.each(func(_ int, cells []string) error {
		for i, cell := range cells {
			if text, seen := isText[i]; !first && (text || !seen) {
				isText[i] = !isNumber(cell) && !measure.MatchString(cell)
			}
		}
		first = false
		return nil
	})
}

// number takes a point or a comma for decimals, but not both in one table, where one marks thousands.
func (t *table) number(cell string) (float64, error) {
	number, ok := parseNumber(cell)
	switch {
	case !ok:
		return 0, errors.New("want a number, with no unit and no mark between thousands; --features chooses the columns")
	case strings.Contains(cell, ","):
		t.withComma, t.commaIsDecimal = cell, t.commaIsDecimal || !thousands.MatchString(cell)
	case strings.Contains(cell, "."):
		t.withPoint = cell
	}
	if t.withPoint != "" && t.withComma != "" {
		return 0, fmt.Errorf("the table has both %.40q and %.40q; use one mark for decimals, and none between thousands", t.withPoint, t.withComma)
	}
	return number, nil
}

// checkCommas refuses a table whose every comma could mark either decimals or thousands.
func (t *table) checkCommas() error {
	if t.withComma == "" || t.commaIsDecimal {
		return nil
	}
	line := 1 + strings.Count(t.text[:max(0, strings.Index(t.text, t.withComma))], "\n")
	return fmt.Errorf("line %d: the comma in %q may mark decimals or thousands; use a point for decimals, and nothing for thousands", line, t.withComma)
}

func parseNumber(cell string) (float64, bool) {
	number, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	return number, err == nil && math.Abs(number) < 1e15
}

// isNumber includes NaN and infinity.
func isNumber(cell string) bool {
	_, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	return err == nil && !strings.HasSuffix(cell, ",")
}
