package queries_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"roadstream/event"
	"roadstream/internal/review"
	"roadstream/internal/review/page"
	"roadstream/internal/review/recheck"
	"roadstream/internal/review/report"
	"roadstream/internal/store/eventdb"
	"roadstream/internal/store/eventfile"
	"roadstream/internal/store/verdict"
	"roadstream/internal/watch"
	"roadstream/test/rig"
)

// A question is asked of an archive of so many drives. Its answer is of the same size in any.
type question struct {
	name string
	ask  func(t testing.TB, path string, drives int)
}

func questions(firstPage int) []question {
	return []question{
		{"OneDrive", readOneDrive},
		{"OneDay", listOneDay},
		{"Review", func(t testing.TB, path string, drives int) { openReview(t, path, drives, firstPage) }},
	}
}

func readOneDrive(t testing.TB, path string, drives int) {
	var reader eventfile.Reader
	var last *event.Event
	reader.Query.Runs = eventfile.RunsOf(path, sourceOf(drives/2))
	for e, err := range reader.Salvage(path) {
		rig.Must(t, err)
		last = e
	}
	if last.Source != sourceOf(drives/2) || !last.EndsRun() {
		t.Errorf("the last event is %+v", last)
	}
}

func listOneDay(t testing.TB, path string, drives int) {
	day := firstDay.AddDate(0, 0, drives/drivesPerDay/2)
	query := report.Query{Since: momentOf(t, day), Until: momentOf(t, day.Add(23*time.Hour))}
	found, err := report.Read(t.Context(), path, query)
	rig.Must(t, err)
	if found.Warn(); len(found.Rows) == 0 || len(found.Rows)%drivesPerDay != 0 {
		t.Errorf("the day has %d incidents in %d drives", len(found.Rows), drivesPerDay)
	}
}

// serve starts a page on a file, and returns a way to ask it.
func serve(t testing.TB, path string) (get func(route string, into any), stop func() error) {
	t.Setenv("ROADSTREAM_TOKEN", rig.Token)
	file, err := review.Follow(t.Context(), path)
	rig.Must(t, err)
	served, err := page.Review(t.Context(), "127.0.0.1:0", file, "")
	rig.Must(t, err)
	return func(route string, into any) {
		response, err := http.Get(rig.Route(served.URL(), route))
		rig.Must(t, err)
		body, err := io.ReadAll(response.Body)
		rig.Must(t, err, response.Body.Close(), json.Unmarshal(body, into))
	}, served.Close
}

// openReview makes the requests that the first page does, but for its pictures.
func openReview(t testing.TB, path string, drives, firstPage int) {
	get, stop := serve(t, path)
	var library struct{ Older int }
	var inbox struct{ Items []struct{ Source string } }
	get("labels", new(any))
	get("news", new(any))
	get("drives?newest=1", &library)
	get(fmt.Sprint("inbox?verdict=none&limit=", firstPage), &inbox)
	if rig.Must(t, stop()); len(inbox.Items) != firstPage || inbox.Items[0].Source != sourceOf(drives-1) || library.Older != drives-1 {
		t.Errorf("there are %d items, and %d older drives", len(inbox.Items), library.Older)
	}
}

func bytesRead(t *testing.T) (bytes int) {
	_, err := fmt.Sscanf(rig.Content("/proc/self/io"), "rchar: %d", &bytes)
	rig.Must(t, err)
	return bytes
}

func TestAQuestionReadsLittleMoreAmongTenTimesTheDrives(t *testing.T) {
	short := func(number int) []*event.Event { return drive(number, 1, 1) }
	small, large := archive(t, 40, short), archive(t, 400, short)
	for _, q := range questions(20) {
		before := bytesRead(t)
		q.ask(t, small, 40)
		between := bytesRead(t)
		q.ask(t, large, 400)
		if few, many := between-before, bytesRead(t)-between; many > 2*few {
			t.Errorf("%s reads %d bytes among 40 drives, and %d among 400", q.name, few, many)
		}
	}
}

// withTenItems is a drive of one of 20 vans.
func withTenItems(number int) []*event.Event {
	var alerts []alert
	for i := range 10 {
		alerts = append(alerts, alert{fmt.Sprint("Rule ", i), event.Severities()[i%3], float64(10 * i), float64(10*i + 2)})
	}
	return withAlerts(drive(number, 2*fps, 2), fmt.Sprint("van", number%20), alerts...)
}

// benchmarkJudged starts a page on an archive with a verdict in every drive, and asks it what reads most.
func benchmarkJudged(b *testing.B, path string, drives int) {
	var rows []*verdict.Row
	for number := range drives {
		footage := verdict.StretchesOf(drive(number, 1, 1)[0].Setup.Files, 0, 2)
		rows = append(rows, &verdict.Row{ID: int64(number + 1), Verdict: verdict.False, Footage: footage})
	}
	rig.Must(b, eventdb.VerdictsOf(path).Add(rows...))
	for name, route := range map[string]string{"Inbox": "inbox?verdict=none", "Filter": "inbox?verdict=false&vehicle=van3", "Fleet": "fleet"} {
		b.Run("Judged"+name, func(b *testing.B) {
			for b.Loop() {
				get, stop := serve(b, path)
				var answer struct{ Items, Vehicles []any }
				get(route, &answer)
				if rig.Must(b, stop()); len(answer.Items) != 100 && len(answer.Vehicles) != 20 {
					b.Errorf("there are %d items and %d vehicles", len(answer.Items), len(answer.Vehicles))
				}
			}
		})
	}
}

func BenchmarkArchive(b *testing.B) {
	small, large := archive(b, 500, withTenItems), archive(b, 5000, withTenItems)
	defer benchmarkJudged(b, large, 5000)
	for _, q := range questions(100) {
		b.Run(q.name, func(b *testing.B) {
			var few, many time.Duration
			for b.Loop() { // by turns, so that a busy machine slows both alike
				began := time.Now()
				q.ask(b, small, 500)
				between := time.Now()
				q.ask(b, large, 5000)
				few, many = few+between.Sub(began), many+time.Since(between)
			}
			b.ReportMetric(few.Seconds()*1e3/float64(b.N), "ms-of-500")
			b.ReportMetric(many.Seconds()*1e3/float64(b.N), "ms-of-5000")
			b.ReportMetric(many.Seconds()/few.Seconds(), "ratio")
		})
	}
}

// BenchmarkRecheck applies the built-in rules to five minutes with ten agents in every frame.
func BenchmarkRecheck(b *testing.B) {
	const seconds = 300
	path := archive(b, 1, func(number int) []*event.Event { return measured(drive(number, seconds*fps, 10)) })
	safety, err := watch.Load("", true)
	rig.Must(b, err)
	for name, check := range map[string]func() error{
		"List":  func() error { _, err := report.Read(b.Context(), path, report.Query{Rules: &safety}); return err },
		"Store": func() error { return recheck.Store(b.Context(), path, eventdb.Scope{}, safety) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				rig.Must(b, check())
			}
			b.ReportMetric(seconds*float64(b.N)/b.Elapsed().Seconds(), "x-real-time")
			eventdb.Setups(path, func(e *event.Event) {
				if name == "Store" && len(e.Setup.Watch) != len(safety.Rules) {
					b.Error("the drive was left alone")
				}
			})
		})
	}
}
