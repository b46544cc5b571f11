// Package event is roadstream's public wire format, and the way to it: Subscribe follows a broker, and
// Read reads a sink's file. It needs no cgo. docs/events.md describes the format for other languages.
package event

// Version is the format version that this package writes.
const Version = 1

// Type says what an event reports. Readers should ignore types that they do not know.
type Type string

// The types of event.
const (
	Frame  Type = "frame"  // every tube seen in one frame
	Start  Type = "start"  // a tube began
	Update Type = "update" // a tube's labels changed
	End    Type = "end"    // a tube ended
	Status Type = "status" // news of the source itself
	Camera Type = "camera" // the field of view and the side of traffic that are in use from here on

	Violation Type = "violation" // a tube entered a state that a watch rule forbids
	Cleared   Type = "cleared"   // it left that state, or ended

	Alert        Type = "alert"         // the camera's own vehicle entered a state that a watch rule forbids
	AlertCleared Type = "alert_cleared" // it left that state, or the source went offline or ended

	Blind        Type = "blind"         // a forward camera has not seen the road for some seconds
	BlindCleared Type = "blind_cleared" // it sees again, or the source went offline or ended
)

// State is the news that a Status event brings.
type State string

// The states of a source. A run ends with Finished or Failed.
const (
	Online   State = "online"
	Offline  State = "offline"
	Gap      State = "gap"
	Failed   State = "failed"
	Finished State = "finished"
)

// Cause says why there is a Gap, why a run has Failed, or why a camera is Blind. Readers should allow for causes that
// they do not know, and for none: earlier releases wrote only a Detail.
type Cause string

// The causes of a gap. Damage can also end a run, and Unreadable can also be a gap's.
const (
	Damage       Cause = "damage"        // the footage is damaged
	Unrecorded   Cause = "unrecorded"    // there is no footage, between two files or where time jumps in one
	Shed         Cause = "shed"          // a live source was behind, so ingest dropped the frames
	Stale        Cause = "stale"         // a live source was behind, so detect passed over the frames
	WorkerFailed Cause = "worker_failed" // detect or correct could not process the frames
)

// The other causes of a failure. None is a fault of the footage, so another try may succeed.
const (
	Unreadable      Cause = "unreadable"       // the disk, the network or the machine could not give the footage
	Interrupted     Cause = "interrupted"      // the user stopped a run that cannot be resumed
	Replaced        Cause = "replaced"         // the run was unfinished, and another of its source took its place
	Abandoned       Cause = "abandoned"        // its import was unfinished, and the next could not resume it
	Orphaned        Cause = "orphaned"         // a live source's ingest died
	SnapshotLost    Cause = "snapshot_lost"    // tube's snapshot was damaged
	SettingsChanged Cause = "settings_changed" // the model, the requirements or the policy changed
	TooLarge        Cause = "too_large"        // a clip did not fit in one message
)

// The causes of blindness. UpsideDown fails a replay, which another try may turn.
const (
	Obscured   Cause = "obscured"    // the picture is blank: it is dark, or the lens is covered
	NoRoad     Cause = "no_road"     // it shows no road, nor an agent that could hide one
	UpsideDown Cause = "upside_down" // the camera is mounted so
)

// Event is one message. Source, Run and Seq together identify it.
type Event struct {
	V      int    `json:"v"`
	Type   Type   `json:"type"`
	Source string `json:"source"`
	Run    string `json:"run"`
	Seq    uint64 `json:"seq"` // 1, 2, 3… without gaps in one source and run

	Frame  int     `json:"frame"`          // the source's own frame number, from 1
	Offset float64 `json:"offset"`         // seconds since the source began
	Time   int64   `json:"time,omitempty"` // Unix microseconds at capture, when known

	Position *Position `json:"position,omitempty"` // where the camera was, if there is a GPS fix

	Objects []Object `json:"objects,omitzero"` // Frame: possibly empty, never nil
	Ego     *Ego     `json:"ego,omitempty"`    // Frame, when the model scores it
	Locked  bool     `json:"locked,omitempty"` // Frame: the camera locked this footage, as its shock sensor does

	Object     *Object  `json:"object,omitempty"`      // Start, Update, End, Violation and Cleared
	Previous   *Labels  `json:"previous,omitempty"`    // Update
	Rule       string   `json:"rule,omitempty"`        // an incident's events: its name
	Severity   Severity `json:"severity,omitempty"`    // the same: the rule's
	FirstFrame int      `json:"first_frame,omitempty"` // End: where the tube began; Cleared and AlertCleared: where the state did; Gap: the first frame lost

	Calibration *Calibration `json:"camera,omitempty"` // Camera

	Incident *Incident `json:"incident,omitempty"` // Cleared and AlertCleared

	Spell        *Spell  `json:"spell,omitempty"`         // Blind and BlindCleared, with FirstFrame, Cause and Detail
	BlindSeconds float64 `json:"blind_seconds,omitempty"` // Finished and Failed: the length of all the run's spells

	State  State  `json:"state,omitempty"`  // Status
	Cause  Cause  `json:"cause,omitempty"`  // Gap and Failed: why, for programs
	Detail string `json:"detail,omitempty"` // Status: why, for people
	Lost   int    `json:"lost,omitempty"`   // Gap: how many sampled frames, from FirstFrame to Frame
	// Flawed is for a Status that blames the footage, and for a run's end. It has
	// a digest of all the bytes of each file at fault, by its ID.
	Flawed map[string]string `json:"flawed,omitempty"`

	Setup *Setup `json:"setup,omitempty"` // the first event of a run
}

// Calibration is what distances and lanes rest on.
type Calibration struct {
	FOV          float64 `json:"fov"` // horizontal, in degrees
	FOVBasis     Basis   `json:"fov_basis"`
	Traffic      string  `json:"traffic"` // the side that it keeps to: left or right
	TrafficBasis Basis   `json:"traffic_basis"`
}

// Basis says where a value came from.
type Basis string

// The bases.
const (
	Given    Basis = "given"    // by the user
	Measured Basis = "measured" // from the footage
	Assumed  Basis = "assumed"  // a usual value, until it is measured
)

// Position is a GPS fix.
type Position struct {
	Lat     float64 `json:"lat"` // degrees, in WGS 84
	Lon     float64 `json:"lon"`
	Speed   float64 `json:"speed"`   // metres a second
	Heading float64 `json:"heading"` // degrees clockwise from north
}

// Incident sums up the time for which a tube, or the camera's vehicle, was in a forbidden state.
type Incident struct {
	Start    float64 `json:"start"` // the offsets of its first and last frame
	End      float64 `json:"end"`
	Distance float64 `json:"distance,omitempty"` // the least; 0 if none was known
	TTC      float64 `json:"ttc,omitempty"`      // the same
	// Approximate is that of the Object which had the least distance.
	Approximate bool `json:"approximate,omitempty"`
}

// Labels says who is doing what, and where. The lists may be empty, never nil.
type Labels struct {
	Agent     string   `json:"agent"`
	Actions   []string `json:"actions"`
	Locations []string `json:"locations"`
}

// Object is a tube as it appears in one frame.
type Object struct {
	Tube  int        `json:"tube"` // unique in the run
	Box   [4]float64 `json:"box"`  // x1, y1, x2, y2, from 0 to 1
	Score float64    `json:"score"`
	Labels
	Distance float64 `json:"distance,omitempty"` // metres ahead of the camera; 0 if unknown
	TTC      float64 `json:"ttc,omitempty"`      // seconds to contact; 0 if unknown, or if the gap is not closing
	Miss     float64 `json:"miss,omitempty"`     // metres by which its nearest edge is on course to miss the camera; 0 without a TTC
	// Approximate says that Distance rests on an assumed field of view, and may be wrong by half.
	Approximate bool               `json:"approximate,omitempty"`
	Scores      map[string]float64 `json:"scores"`  // the detector's, for the labels published or flipped
	Flipped     []string           `json:"flipped"` // the labels that correction changed
	Broke       []string           `json:"broke"`   // the requirements that the raw prediction broke
}

// Ego is the camera vehicle's own most likely action.
type Ego struct {
	Action string  `json:"action"`
	Score  float64 `json:"score"`
	Speed  float64 `json:"speed,omitempty"` // metres a second, by GPS or else from the picture; 0 if unknown
	// Acceleration is in metres a second, each second, and is negative in braking. It is 0 if unknown.
	Acceleration float64 `json:"acceleration,omitempty"`
	// Jolt is how suddenly the camera was thrown up or down, as a share of the picture's height.
	Jolt float64 `json:"jolt,omitempty"`
}

// Setup says how a run's events were made.
type Setup struct {
	Model        string   `json:"model"`
	Labels       []string `json:"labels"` // those that the model scores; no other is ever published
	Requirements string   `json:"requirements"`
	Policy       string   `json:"policy"`
	Threshold    float64  `json:"threshold"`
	Live         bool     `json:"live,omitempty"` // a camera, or a file played as one
	// AssumedFPS is set if the source does not give its frame rate. Offsets, times and speeds then rest on this one.
	AssumedFPS float64 `json:"assumed_fps,omitempty"`

	// Settings has every other flag that changes events, if it was not at its default. It is nil if an earlier
	// release began the run.
	Settings map[string]string `json:"settings,omitzero"`

	// Watch lists the watch rules for this source. It is empty if there are none, and nil in a run of version 1.
	Watch []WatchRule `json:"watch,omitzero"`

	// The source's own size and frame rate, if it is a video.
	Width  int     `json:"width,omitempty"`
	Height int     `json:"height,omitempty"`
	FPS    float64 `json:"fps,omitempty"`
	Files  []File  `json:"files,omitempty"` // its footage, in order
	GPS    bool    `json:"gps,omitempty"`   // that has a track

	Clips *Clips `json:"clips,omitempty"` // of a live source that keeps them

	PixelAspect float64   `json:"pixel_aspect,omitempty"` // a pixel's width over its height, unless it is square
	Picture     []float64 `json:"picture,omitempty"`      // the box of what is inside black bars, if there are any
	UpsideDown  bool      `json:"upside_down,omitempty"`  // boxes are of the footage turned by half a turn

	Input    string `json:"input,omitempty"`    // stands for File.ID in a source without Files, such as one video of a dump
	Appended bool   `json:"appended,omitempty"` // the run was made with --append

	// Pruned is when the run lost its frames away from incidents, in Unix microseconds. Its seqs then have holes.
	Pruned int64 `json:"pruned,omitempty"`
}

// Clips says where a live run keeps its video around incidents.
type Clips struct {
	Folder string `json:"folder"` // absolute, when the run was made
	Run    string `json:"run"`    // which is in the name of each of its clips
}

// IsPruned is false for a nil Setup.
func (s *Setup) IsPruned() bool { return s != nil && s.Pruned != 0 }

// WatchRule is a rule that a run's tubes were checked against.
type WatchRule struct {
	Name     string   `json:"name"`
	Digest   string   `json:"digest"` // equal for rules that say the same
	Severity Severity `json:"severity,omitempty"`
	Unscored []string `json:"unscored,omitempty"` // what it names, and the run does not score
	Blind    bool     `json:"blind,omitempty"`    // for lack of those, it can flag nothing
}

// File is one file of a source's footage. It gives the frames from FirstFrame up to the next file's.
type File struct {
	Path       string  `json:"path"` // absolute, when the run was made
	FirstFrame int     `json:"first_frame"`
	Offset     float64 `json:"offset"`          // of that frame
	Skip       float64 `json:"skip,omitempty"`  // seconds at the file's start that repeat the file before, and were left out
	Duration   float64 `json:"duration"`        // seconds from Offset to the file's end
	Track      int     `json:"track,omitempty"` // which of the file's video tracks, from 0
	ID         string  `json:"id"`              // equal for the same footage, wherever it has been copied to
	// Sample is equal in part for a copy of the file that was cut short, or has a hole.
	Sample string `json:"sample,omitempty"`
	// Tried has the digests of worse copies, which were imported and taken out again.
	Tried []string `json:"tried,omitempty"`
	// Copies are the IDs of files that were passed over for this one, such as a locked excerpt or a small twin.
	Copies []string `json:"copies,omitempty"`
}

// EndsRun reports whether e is the last event of its run.
func (e *Event) EndsRun() bool {
	return e.Type == Status && (e.State == Finished || e.State == Failed)
}
