package interchange

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"roadstream/event"
	"roadstream/internal/logic/labelset"
	"roadstream/internal/support/textfile"
)

// A row of MOTChallenge has these columns. Its score may be left out, or be followed by up to three more.
var motColumns = [...]string{"frame", "id", "left", "top", "width", "height", "score"}

const leastColumns, mostColumns = 6, 10

var sizeColumns = regexp.MustCompile(`(?i)w(idth)?\W* .*h(eight)?\W*$`)

// cellsOf splits at semicolons, tabs, commas or spaces. Beside the first two, a comma marks decimals.
func cellsOf(line string) []string {
	line = strings.Trim(line, ",; \t\n")
	cells := strings.Fields(line)
	for _, separator := range []string{";", "\t", ","} {
		if strings.Count(line, separator) >= leastColumns-1 {
			cells = strings.Split(line, separator)
			break
		}
	}
	for i, cell := range cells {
		cells[i] = strings.Replace(strings.Trim(cell, "\" \t"), ",", ".", 1)
	}
	return cells
}

func isNumber(cell string) bool {
	_, err := strconv.ParseFloat(cell, 64)
	return err == nil
}

// isMOT looks at the first line that has numbers. A dump's has a frame's name in it, or more fields.
func isMOT(start string) bool {
	for line := range strings.Lines(textfile.WithLineFeeds(start)) {
		if cells := cellsOf(line); !strings.HasPrefix(line, "#") && len(cells) > 1 && slices.ContainsFunc(cells, isNumber) {
			return len(cells) >= leastColumns && len(cells) <= mostColumns && isNumber(cells[0]) && isNumber(cells[1])
		}
	}
	return false
}

func (r Reading) parseMOT(text string) (found []detection, scored labelset.Mask, err error) {
	number, columns := 0, 0
	for line := range strings.Lines(textfile.WithLineFeeds(text)) {
		number++
		cells := cellsOf(line)
		if len(cells) == 0 || strings.HasPrefix(line, "#") {
			continue
		}
		if found == nil && !slices.ContainsFunc(cells, isNumber) {
			if len(cells) >= leastColumns && (strings.HasPrefix(line, ",") || !sizeColumns.MatchString(cells[4]+" "+cells[5])) {
				return nil, 0, fmt.Errorf("line %d: the header does not begin with the columns %s",
					number, strings.Join(motColumns[:], ", "))
			}
			continue
		}
		if columns == 0 {
			columns = len(cells)
		}
		if len(cells) != columns || columns < leastColumns {
			return nil, 0, fmt.Errorf("line %d does not have %d columns, beginning with %s",
				number, max(columns, leastColumns), strings.Join(motColumns[:], ", "))
		}
		d, err := r.parseRow(cells)
		if err != nil {
			return nil, 0, fmt.Errorf("line %d: %w", number, err)
		}
		found = append(found, d)
	}
	return found, 1 << r.Agent, nil
}

func (r Reading) parseRow(cells []string) (detection, error) {
	numbers := [len(motColumns)]float64{6: 1}
	for i, cell := range cells[:min(len(cells), len(numbers))] {
		var err error
		numbers[i], err = strconv.ParseFloat(cell, 64)
		if err != nil {
			return detection{}, fmt.Errorf("the %s is %.40q, want a number", motColumns[i], cell)
		}
	}
	frame, whole := textfile.WholeNumber(cells[0])
	if !whole {
		return detection{}, fmt.Errorf("the frame is %.40q, want a whole number", cells[0])
	}
	d := detection{frame: frame, box: [4]float64(numbers[2:6]), score: numbers[6], agent: r.Agent}
	return d, d.check()
}

func appendMOT(record []byte, frame int, o *event.Object, box [4]float64) []byte {
	return fmt.Appendf(record, "%d,%d,%v,%v,%v,%v,%v,-1,-1,-1\n", frame, o.Tube, box[0], box[1], box[2], box[3], o.Score)
}
