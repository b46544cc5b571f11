package report

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"roadstream/internal/logic/words"
	"roadstream/internal/support/output"
	"roadstream/internal/support/progress"
)

// WriteJSON writes a line for each incident.
func WriteJSON(out io.Writer, all []*Row) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for _, r := range all {
		if err := encoder.Encode(r); err != nil {
			return err
		}
	}
	return nil
}

// WriteCSV writes a header and a row for each incident. What is not known is left empty.
func WriteCSV(out io.Writer, all []*Row) error {
	number := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
	rows := [][]string{strings.Fields("source run rule tube agent start end time lat lon speed heading distance ttc open still clip severity approximate verdict note")}
	for _, r := range all {
		var tube, when, lat, lon, speed, heading, distance, ttc string
		if r.Tube != 0 {
			tube = strconv.Itoa(r.Tube)
		}
		if r.Time != 0 {
			when = r.clock().Format("2006-01-02T15:04:05.000Z07:00")
		}
		if p := r.Position; p != nil {
			lat, lon, speed, heading = number(p.Lat), number(p.Lon), number(p.Speed), number(p.Heading)
		}
		if r.Distance > 0 {
			distance = number(r.Distance)
		}
		if r.TTC > 0 {
			ttc = number(r.TTC)
		}
		text := output.CSVText
		rows = append(rows, []string{
			text(r.Source), text(r.Run), text(r.Rule), tube, text(r.Agent), number(r.Start), number(r.End),
			when, lat, lon, speed, heading, distance, ttc, strconv.FormatBool(r.Open), text(r.Still), text(r.Clip),
			text(string(r.Severity)), strconv.FormatBool(r.Approximate), text(string(r.Verdict)), text(r.Note),
		})
	}
	return csv.NewWriter(out).WriteAll(rows)
}

// WriteTable is for people. It writes nothing if there are no incidents, and verdicts only if there are some.
func WriteTable(out io.Writer, all []*Row) error {
	if len(all) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	header := []string{"SOURCE", "SEVERITY", "RULE", "TUBE", "AGENT", "START", "END", "TIME (UTC)", "POSITION", "DISTANCE", "TTC"}
	if slices.ContainsFunc(all, func(r *Row) bool { return r.Verdict != "" || r.Note != "" }) {
		header = append(header, "VERDICT", "NOTE")
	}
	writeCells(table, header...)
	for _, r := range all {
		tube, agent := "-", "own vehicle"
		if r.Tube != 0 {
			tube, agent = fmt.Sprint("#", r.Tube), words.Seen(r.Agent)
		}
		end, when, where, distance, ttc := "?", "-", "-", "-", "-"
		if !r.Open {
			end = words.Offset(r.End)
		}
		if r.Time != 0 {
			when = r.clock().Format(time.DateTime)
		}
		if r.Position != nil {
			where = fmt.Sprintf("%.5f, %.5f", r.Position.Lat, r.Position.Lon)
		}
		if r.Distance > 0 {
			distance = words.Metres(r.Distance, r.Approximate)
		}
		if r.TTC > 0 {
			ttc = fmt.Sprintf("%.1f s", r.TTC)
		}
		writeCells(table, []string{
			r.Source, string(r.Severity), r.Rule, tube, agent, words.Offset(r.Start), end, when, where, distance, ttc,
			cmp.Or(string(r.Verdict), "-"), cmp.Or(strings.Join(strings.Fields(r.Note), " "), "-"),
		}[:len(header)]...)
	}
	return table.Flush()
}

// WriteTable is for people.
func (s *Score) WriteTable(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	writeCells(table, "CLIP", "IMPACT", "RESULT", "SEVERITY", "RULE", "START", "END")
	for _, impact := range s.Impacts {
		result := []string{"missed", "-", "-", "-", "-"}
		if by := impact.Incident; by != nil {
			result = []string{"found", string(by.Severity), by.Rule, words.Offset(by.Start), words.Offset(by.End)}
		}
		writeCells(table, append([]string{impact.Clip, words.Offset(impact.Impact)}, result...)...)
	}
	fmt.Fprintf(table, "\nImpacts: %d. Found by any incident: %d. Found by a serious one: %d.\n", len(s.Impacts), s.Found, s.FoundSerious)
	o := s.Ordinary
	fmt.Fprintf(table, "Sources without impacts: %d.", o.Sources)
	if o.Hours > 0 {
		fmt.Fprintf(table, " Hours: %.3f. Incidents: %d, or %.1f an hour. Serious: %d, or %.1f an hour.",
			o.Hours, o.Incidents, *o.PerHour, o.Serious, *o.SeriousPerHour)
	}
	fmt.Fprintln(table)
	return table.Flush()
}

func writeCells(table io.Writer, cells ...string) {
	for i, cell := range cells {
		cells[i] = progress.Printable(cell)
	}
	fmt.Fprintln(table, strings.Join(cells, "\t"))
}

func (r *Row) clock() time.Time { return time.UnixMicro(r.Time).UTC() }
