// What the server sends, and from which route. docs/events.md describes the events.
// Every route is a GET, and answers in JSON, unless it says otherwise. A failure is a status of 400 or more, with a sentence in plain text.
// Every route needs the token, which a browser sends as a cookie, or it answers 401. A POST needs Content-Type: application/json.
// Offsets are seconds since a drive began, and times are Unix microseconds.

interface Labels {
	agent: string;
	actions: string[];
	locations: string[];
}

interface Agent extends Labels {
	tube: number;
	box: [number, number, number, number];
	score: number;
	distance?: number;
	approximate?: boolean;
	ttc?: number;
	scores: Record<string, number>;
	flipped: string[];
	broke: string[];
}

interface Position {
	lat: number;
	lon: number;
	speed: number;
	heading: number;
}

type Severity = "low" | "high" | "critical";

interface Camera {
	fov: number;
	fov_basis: string;
	traffic: string;
	traffic_basis: string;
}

interface RoadEvent {
	type: string;
	source: string;
	run: string;
	seq: number;
	frame: number;
	offset: number;
	time?: number;
	position?: Position;
	objects?: Agent[];
	ego?: { action: string };
	object?: Agent;
	previous?: Labels;
	rule?: string;
	severity?: Severity;
	camera?: Camera;
	first_frame?: number;
	incident?: { start: number; end: number; distance?: number; ttc?: number };
	spell?: { start: number; end: number };
	state?: string;
	cause?: string;
	detail?: string;
	lost?: number;
}

/** A run's setup, without its files. */
interface Setup {
	model: string;
	policy: string;
	threshold: number;
	live?: boolean;
	pruned?: number;
	width?: number;
	height?: number;
	pixel_aspect?: number;
	fps?: number;
	/** Empty if no rules were watched, and absent if an earlier version made the events. */
	watch?: { name: string; unscored?: string[]; blind?: boolean }[];
}

// `labels` gives the words for each label: Record<string, string>.

interface Entry {
	/** In News, what `picture` takes. In Found, it tells the rows apart. */
	id: number;
	event: RoadEvent;
	picture: boolean;
	/** The id of the event's drive. */
	drive: string;
	/** That of the event's own run. It is null if the run's first event was not seen. */
	threshold: number | null;
}

interface Source {
	name: string;
	run: string;
	/** online, offline, failed or finished; or stalled, when it is online but its frames are overdue. */
	state: string;
	detail: string;
	setup: Setup | null;
	/** It is 0 unless the source is online, and does not count a replay of history. */
	rate: number;
	/** It grows while frames are overdue. */
	lag: number | null;
	/** Seconds since its last frame came, or its state changed. */
	silent: number;
	gaps: number;
	lost: number;
	frames: number;
	tubes: number;
	violations: number;
	/** How often it has come back from being offline. */
	returns: number;
	shots: Entry[];
}

/** The incidents of one rule in one drive. The offset, time and tube are the latest's. */
interface Tally {
	drive: string;
	source: string;
	rule: string;
	severity: Severity;
	playable: boolean;
	count: number;
	/** The seqs of the first and the last that are counted. */
	first: number;
	last: number;
	offset: number;
	time?: number;
	tube?: number;
}

/** `news?board=BOARD&after=LAST`. A shot's picture is `picture?board=BOARD&id=ID`. */
interface News {
	board: string;
	last: number;
	/** starting, running, cut off, finished, or stopped (by Ctrl-C: the server is about to go). Under `review` it is saved, with no sources or feed. */
	state: string;
	sources: Source[];
	feed: Entry[];
	/** Those that have grown since LAST, the latest last. They outlast the feed. */
	raised: Tally[];
	requirements: Record<string, string>;
	/** A sentence for each input that was skipped. */
	skipped: string[];
}

/** `drives`. While a run goes on, ask again: a drive's `events` grows when there is more to fetch. */
interface Library {
	/** The name of the file under review, or "" for a run. */
	file: string;
	/** It changes whenever the events or the verdicts do. `drives?newest=1` is a cheap way to poll it. */
	version: string;
	/** "" if verdicts can be saved, or else why not, as a sentence. */
	writable: string;
	/** Oldest first. With `newest=N`, only so many, and the one that `drive=ID` names. With `vehicle=NAME`, only that vehicle's. */
	drives: Drive[];
	/** How many drives `newest` left out. */
	older: number;
	/** What could not be read or kept, in sentences. */
	notes: string[];
}

/** One run of one source. */
interface Drive {
	/** The same whenever the file is opened, so it can stand in an address. */
	id: string;
	source: string;
	vehicle: string;
	run: string;
	/** online, offline, failed or finished; or unfinished, if a saved run has no end. */
	state: string;
	detail: string;
	setup: Setup | null;
	/** As it was last reported. */
	camera: Camera | null;
	/** The time at offset 0. */
	time: number | null;
	/** The offset at which it ends, so far. */
	length: number;
	/** Metres driven. It is null without positions. */
	distance: number | null;
	/** How many tubes each agent has. */
	agents: Record<string, number>;
	incidents: number;
	gaps: number;
	/** Seconds for which the camera could not see the road; null if it always could. */
	blind: number | null;
	events: number;
	/** How many files of footage the events name. With none, there are boxes and no video. */
	files: number;
	/** False for a camera that is being watched: its frame events are not kept, so it has only incidents and other events. */
	playable: boolean;
}

/** `incidents` gives a list of those of every drive, and `incidents?drive=ID` those of one, in order of drive and start. */
interface Incident {
	drive: string;
	source: string;
	rule: string;
	severity: Severity;
	/** An incident of our own vehicle has no tube, agent or object. */
	tube?: number;
	agent?: string;
	start: number;
	end: number;
	/** True if no cleared event has closed it. */
	open?: boolean;
	time?: number;
	position?: Position;
	distance?: number;
	approximate?: boolean;
	ttc?: number;
	/** The offset of the picture, and the agent as it was then. */
	offset: number;
	object?: Agent;
	/** The address of a JPEG with nothing drawn on it, or "" if the events name no footage. It fails if the footage has gone. */
	picture: string;
}

type Verdict = "" | "real" | "false" | "unsure";

/** The incidents of one drive that overlap in time, or lie within a second of each other. */
interface Item {
	/** It can stand in an address. It may change when the drive is imported or checked again. */
	id: string;
	/** "" if the item is gone, and its drive too. */
	drive: string;
	source: string;
	vehicle: string;
	/** The greatest of its incidents'. */
	severity: Severity;
	/** Each once, the lead's first. */
	rules: string[];
	start: number;
	end: number;
	/** At `start`. */
	time?: number;
	position?: Position;
	/** The lead comes first: the earliest of the greatest severity. It is empty if the item is gone. */
	incidents: Incident[];
	/** The lead's. */
	picture: string;
	playable: boolean;
	verdict: Verdict;
	note: string;
	/** 0 until it is first judged. Give it back with a verdict. */
	revision: number;
	/** When the verdict or the note was last changed. */
	judged?: number;
	/** It has a verdict or a note, but no incident is there any more, as the rules or the footage have changed. */
	gone?: boolean;
}

/**
 * `inbox?vehicle=NAME&rule=NAME&severity=LEAST&verdict=VERDICT&since=TIME&until=TIME&limit=N&next=NEXT`. Each parameter is optional.
 * VERDICT is none, real, false or unsure. An item is in the time if since <= its time < until. N is 100 by default, and at most 500.
 * The most severe come first, and then the newest. `inbox?item=ID` gives that item alone, or none.
 *
 * `POST verdict` takes `{item: ID, verdict: Verdict, note: string, revision: number}`, and gives the new Item. A note has at most
 * 4,000 characters. If the revision is not the item's, nothing is saved, and the answer is 409 with the Item as it now is, in JSON.
 *
 * `POST handover` takes `{items: ID[], blur: boolean, zone: IANA name}`, with at most 100 items, and gives one HTML file as an
 * attachment. The header Items-Lacking-Footage counts the items in it that have no clip.
 */
interface Inbox {
	items: Item[];
	/** Give it back for the following page. It is "" on the last. */
	next: string;
	/** How many match, on all pages. */
	total: number;
	/** True if `total` stopped counting, at 1,000. */
	capped: boolean;
}

/** `fleet?since=TIME&until=TIME` sums up the drives that began in that time. Both lists are in order of name. */
interface Fleet {
	vehicles: {
		name: string;
		/** These three do not count a rear or side camera again. `metres` is null without positions. */
		drives: number;
		seconds: number;
		metres: number | null;
		/** Items that are high or critical, and were not judged false. */
		serious: number;
		/** Those of the drives that have positions, for each 100 km. It is null under 1 km. */
		per100km: number | null;
		/** Seconds for which the camera could not see the road, and seconds in gaps. */
		blind: number;
		unseen: number;
		/** Drives without positions, which add nothing to `metres`. */
		unlocated: number;
		/** Drives that were checked against no watch rule. */
		unwatched: number;
	}[];
	/** An item counts for each of its rules. */
	rules: { name: string; severity: Severity; items: number; real: number; false: number; unsure: number }[];
}

// `still?drive=ID&offset=SECONDS` is a JPEG of any moment, at most 640 pixels wide.

/** `timeline?drive=ID` */
interface Timeline {
	incidents: Incident[];
	/** Frames that were lost, times offline, and holes between files. */
	gaps: { start: number; end: number; lost: number; cause: string; detail: string }[];
	/** Times in which the camera could not see the road. */
	blind: Timeline["gaps"];
	/** In order of start. Each of a tube's spans lasts until the next, or the tube's end. */
	tubes: { tube: number; agent: string; start: number; end: number; spans: { start: number; actions: string[]; locations: string[] }[] }[];
}

/** `route?drive=ID`: at most about 2,000 points. A new line begins wherever the fix was lost. */
interface Route {
	lines: [offset: number, lat: number, lon: number, speed: number][][];
}

/** `frames?drive=ID&from=SECONDS&to=SECONDS`: the frame events with from <= offset < to, which may be up to 60 s apart. */
interface Frames {
	frames: RoadEvent[];
	requirements: Record<string, string>;
}

/**
 * `events?drive=ID&source=NAME&kind=KIND&q=WORDS&zone=ZONE&from=SECONDS&order=newest&limit=N&next=NEXT` searches all events but frames. Each parameter is optional.
 * KIND is a type, or corrected. Each word must begin, or be the plural of, a word of the event's labels, rule, state or detail; or be
 * a whole word of its source that names no label; or be
 * appeared, changed, ended, breaks or cleared. "#12" is a tube, "frame 98" a frame, and "0:03" or "1:02:03" that second,
 * or that time of day in the IANA ZONE. A frame that is asked for alone, and has no other event, gives its frame event.
 * The order is oldest first, unless it is newest. N is 100 by default, and at most 500.
 */
interface Found {
	entries: Entry[];
	/** How many match, on all pages. */
	total: number;
	/** Give it back for the following page. It is "" on the last. */
	next: string;
	requirements: Record<string, string>;
}

/**
 * `part?drive=ID&offset=SECONDS&plays=CODECS&convert=1` gives the stretch of video that holds that offset. Ask with its `end` for the one after.
 * CODECS lists those of h264, hevc, vp8, vp9 and av1 that the browser plays, with commas. Add convert if the browser failed on a part that was not converted.
 */
interface Part {
	start: number;
	/** Move on here, even if the video has more. */
	end: number;
	/** For a video element. It is "" where there is no footage: play the boxes by the clock until `end`. */
	url: string;
	/** The video's currentTime at `start`, so offset = start + currentTime - at. */
	at: number;
	/** If true, it is a few seconds long and is made when asked for, so load the next one ahead. */
	converted: boolean;
	/** Why there is no url, as a sentence. */
	problem: string;
	/** True if nothing follows it. */
	last: boolean;
}
