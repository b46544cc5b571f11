package interchange

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"roadstream/event"
	"roadstream/internal/perception/model/classnames"
	"roadstream/internal/support/output"
	"roadstream/internal/support/textfile"
	"roadstream/internal/support/usage"
)

// A row of MOTChallenge has these columns. Its score may be left out, or be followed by up to three more.
var motColumns = [...]string{"frame", "id", "left", "top", "width", "height", "score"}

const leastColumns, mostColumns = 6, 10

var (
	sizeColumns = regexp.MustCompile(`(?i)w(idth)?\W* .*h(eight)?\W*$`)
	classColumn = regexp.MustCompile(`(?i)^(class|cls|label|category)([ _]?(id|name))?$`)
)

const pedestrian = "pedestrian"

// motClasses are MOTChallenge's, from 1 (Milan et al., 2016). Its static person is a pedestrian to us.
var motClasses = []string{pedestrian, "person on vehicle", "car", "bicycle", "motorbike", "non-motorized vehicle",
	pedestrian, "distractor", "occluder", "occluder on the ground", "full occluder", "reflection", "crowd"}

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

func (r Reading) parseMOT(text string) (found []detection, classes numbering, err error) {
	var tails [][]string // what follows each score
	number, columns := 0, 0
	for line := range strings.Lines(textfile.WithLineFeeds(text)) {
		number++
		cells := cellsOf(line)
		if len(cells) == 0 || strings.HasPrefix(line, "#") {
			continue
		}
		if found == nil && !slices.ContainsFunc(cells, isNumber) {
			if len(cells) >= leastColumns && (strings.HasPrefix(line, ",") || !isHeader(cells)) {
				return nil, nil, fmt.Errorf("line %d: the header does not begin with the columns %s, and then any class",
					number, strings.Join(motColumns[:], ", "))
			}
			continue
		}
		if columns == 0 {
			columns = len(cells)
		}
		if len(cells) != columns || columns < leastColumns {
			return nil, nil, fmt.Errorf("line %d does not have %d columns, beginning with %s",
				number, max(columns, leastColumns), strings.Join(motColumns[:], ", "))
		}
		d, err := parseRow(cells)
		if err != nil {
			return nil, nil, fmt.Errorf("line %d: %w", number, err)
		}
		found, tails = append(found, d), append(tails, cells[min(columns, len(motColumns)):])
	}
	if r.Agent != "" || columns <= len(motColumns) {
		return found, numbering{cmp.Or(r.Agent, pedestrian)}, nil
	}
	classes, err = r.classesOfRows(found, tails)
	return found, classes, err
}

func isHeader(cells []string) bool {
	class := slices.IndexFunc(cells, classColumn.MatchString)
	return sizeColumns.MatchString(cells[4]+" "+cells[5]) && (class < 0 || class == len(motColumns))
}

// classesOfRows reads the column after the score. MOTChallenge has a class there in its ground truth, and otherwise
// −1 or a place in the world. Trackers put their detector's class there.
func (r Reading) classesOfRows(found []detection, tails [][]string) (numbering, error) {
	names, numbered := make([]string, len(tails)), true
	truth, ours, plain := true, true, true
	for i, tail := range tails {
		var whole bool
		found[i].class, whole = textfile.WholeNumber(tail[0])
		class, score := found[i].class, found[i].score
		visibility, last := numberAt(tail, 1), numberAt(tail, 2)
		names[i], numbered = tail[0], numbered && whole && class >= -1
		truth = truth && len(tail) == 2 && class != 0 && (score == 0 || score == 1) && visibility >= 0 && visibility <= 1
		ours = ours && len(tail) == 3 && (class == -1 || slices.Contains(ourClasses, class)) && visibility == 1 && last == -1
		plain = plain && last == -1
	}
	numbers := classNumbers(found)
	unsaid := r.Classes == nil && r.FirstClass == nil
	switch {
	case !slices.ContainsFunc(names, isNumber):
		return numberNames(found, names), nil
	case slices.ContainsFunc(names, func(name string) bool { return !isNumber(name) }):
		return nil, usage.Errorf("column 8 is not a class in every row; say what all the rows are of with --mot-agent")
	case !numbered, slices.Equal(numbers, []int{-1}) && !ours:
		for i := range found {
			found[i].class = 0
		}
		return numbering{pedestrian}, nil
	case unsaid && (truth || ours):
		return r.challengeClasses(found)
	case unsaid && !plain && len(numbers) > 1:
		return nil, usage.Errorf("its rows have classes, such as %d, but no names for them: give those with --classes, "+
			"or --first-class if they are COCO's, or say what all the rows are of with --mot-agent", numbers[0])
	}
	return r.numberingOf(numbers)
}

// numberAt is −1, as MOTChallenge writes it, for a column that is not there.
func numberAt(cells []string, i int) float64 {
	if i >= len(cells) {
		return -1
	}
	x, _ := strconv.ParseFloat(cells[i], 64)
	return x
}

// challengeClasses are those of the labels.txt that CVAT and Datumaro save beside gt.txt, or else MOTChallenge's own.
func (r Reading) challengeClasses(found []detection) (numbering, error) {
	names, err := classnames.Names{List: motClasses}, error(nil)
	path := filepath.Join(filepath.Dir(r.path), "labels.txt")
	if filepath.Base(r.path) == "gt.txt" && output.Head(path) != nil {
		names, err = classnames.Read(path)
	}
	for i := range found {
		found[i].class = max(found[i].class, 0)
	}
	return append(numbering{"no class"}, names.List...), err
}

func parseRow(cells []string) (detection, error) {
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
	d := detection{frame: frame, box: [4]float64(numbers[2:6]), score: numbers[6]}
	return d, d.check()
}

// motClassOf is the nearest of motClasses. They have none for a light.
var motClassOf = map[string]int{
	"Ped": 1, "Car": 3, "MedVeh": 3, "LarVeh": 3, "Bus": 3, "EmVeh": 3, "Cyc": 4, "Mobike": 5,
}

var ourClasses = slices.Collect(maps.Values(motClassOf))

// appendMOT has a result's ten columns, with a class and a full visibility where the ground truth has those.
func appendMOT(record []byte, frame int, o *event.Object, box [4]float64) []byte {
	return fmt.Appendf(record, "%d,%d,%v,%v,%v,%v,%v,%d,1,-1\n", frame, o.Tube, box[0], box[1], box[2], box[3], o.Score,
		cmp.Or(motClassOf[o.Agent], -1))
}
