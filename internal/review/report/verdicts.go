package report

import (
	"os"

	"roadstream/internal/store/eventdb"
	"roadstream/internal/store/verdict"
	"roadstream/internal/watch/incident"
)

// verdicts gives each incident the state of its item. Standard input has none.
func (r *Report) verdicts(incidents []*incident.Incident) (map[*incident.Incident]verdict.State, error) {
	if info, err := os.Stat(r.path); r.path == "-" || err != nil || !info.Mode().IsRegular() {
		return nil, nil //nolint:nilerr // reading the events has met the error
	}
	log, err := eventdb.VerdictsOf(r.path).Read(nil)
	if err != nil || len(log.Rows) == 0 {
		return nil, err
	}
	byRun := map[runID][]*incident.Incident{}
	for _, i := range incidents {
		id := runID{i.Source, i.Run}
		byRun[id] = append(byRun[id], i)
	}
	states := map[*incident.Incident]verdict.State{}
	for id, ofRun := range byRun {
		marks := log.Marks(verdict.FilesOf(id.source, id.id, r.runs[id].setup))
		for _, item := range incident.Items(ofRun) {
			for _, i := range item.Incidents {
				states[i] = marks.State(item.Start, item.End, item.Severity)
			}
		}
	}
	return states, nil
}
