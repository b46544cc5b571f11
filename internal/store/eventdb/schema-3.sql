-- Version 3 stores each incident as the program pairs it, where version 2 paired them again in a view.
-- After this script, packEvents makes event_rows of the table events, and leaves a view in its place.

CREATE TABLE incident_rows (
    run           TEXT NOT NULL,
    seq           INTEGER NOT NULL, -- of the violation or the alert
    source        TEXT NOT NULL,
    rule          TEXT NOT NULL,
    tube          INTEGER,          -- NULL for our own car, as the agent is
    agent         TEXT,
    first_seconds REAL NOT NULL,
    last_seconds  REAL NOT NULL,
    time          INTEGER,
    lat           REAL,
    lon           REAL,
    distance      REAL,
    ttc           REAL,
    ended         INTEGER NOT NULL,
    severity      TEXT NOT NULL,
    approximate   INTEGER NOT NULL, -- the distance is
    PRIMARY KEY (run, seq)
) WITHOUT ROWID;
CREATE INDEX open_incident_rows ON incident_rows (run, tube) WHERE ended = 0;
CREATE INDEX incident_rows_by_start ON incident_rows (run, first_seconds);

CREATE VIEW IF NOT EXISTS incidents AS
SELECT run, source, rule, tube, agent, first_seconds, last_seconds, time, lat, lon, distance, ttc, ended,
       severity, approximate
FROM incident_rows;

-- A packed event has its position near its start, so the view unpacks only that, with the codes in pack.go.
CREATE VIEW IF NOT EXISTS positions AS
WITH heads AS (SELECT *, hex(substr(packed, 1, 100)) AS head FROM event_rows WHERE type = 'frame'),
tails AS (SELECT *, iif(instr(head, 'C0'), substr(head, instr(head, 'C0') + 2), NULL) AS tail FROM heads),
fixes AS (SELECT *, iif(typeof(packed) = 'blob',
    '{"lat":' || replace(replace(replace(replace(replace(substr(tail, 1, instr(tail, 'C4') - 1),
        'B', '.'), 'C5', '-'), 'C1', ',"lon":'), 'C2', ',"speed":'), 'C3', ',"heading":') || '}',
    packed ->> 'position') AS fix FROM tails)
SELECT run, source, frame, seconds, time,
       fix ->> 'lat' AS lat, fix ->> 'lon' AS lon, fix ->> 'speed' AS speed, fix ->> 'heading' AS heading
FROM fixes WHERE fix IS NOT NULL;

-- Both are Unix microseconds. A run from an earlier version counts as stored when it was migrated.
ALTER TABLE runs ADD COLUMN stored INTEGER;
ALTER TABLE runs ADD COLUMN pruned INTEGER; -- NULL while it has all its frames
UPDATE runs SET stored = unixepoch() * 1000000;

-- What each webhook or MQTT broker is still owed: a run's events after a seq.
CREATE TABLE outbox (
    target TEXT NOT NULL,
    run    TEXT NOT NULL,
    seq    INTEGER NOT NULL,
    PRIMARY KEY (target, run)
) WITHOUT ROWID;

-- What a list of drives needs of each run, so that it can be had without reading the run's events.
CREATE TABLE run_summaries (
    run           TEXT PRIMARY KEY,
    began         INTEGER,                 -- Unix microseconds at offset 0; NULL without a clock
    span          REAL NOT NULL DEFAULT 0, -- seconds from then to the end of its events, or of its footage if that is later
    seconds       REAL NOT NULL DEFAULT 0, -- its greatest offset
    ended         INTEGER NOT NULL DEFAULT 0,
    metres        REAL NOT NULL DEFAULT 0, -- driven, as far as lat and lon
    lat           REAL,                    -- NULL without GPS
    lon           REAL,
    gaps          INTEGER NOT NULL DEFAULT 0,
    blind_seconds REAL NOT NULL DEFAULT 0,
    incidents     INTEGER NOT NULL DEFAULT 0,
    serious       INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX run_summaries_by_time ON run_summaries (began, run);
CREATE INDEX run_summaries_by_span ON run_summaries (span);
CREATE INDEX open_run_summaries ON run_summaries (ended) WHERE ended = 0;
CREATE INDEX IF NOT EXISTS runs_by_source ON runs (source);

-- A large database is checked for damage a share at a time. This is the event at which the next share begins.
CREATE TABLE check_turn (next_id INTEGER NOT NULL);
INSERT INTO check_turn VALUES (0);

-- The incidents of a run that overlap are one item. The index has all that the inbox asks, in the inbox's order.
CREATE TABLE item_rows (
    run           TEXT NOT NULL,
    first_seconds REAL NOT NULL,
    last_seconds  REAL NOT NULL,
    time          INTEGER NOT NULL, -- 0 without a clock
    severity      INTEGER NOT NULL, -- 0 is low, 1 high and 2 critical
    vehicle       TEXT NOT NULL,
    rules         TEXT NOT NULL,    -- JSON: each one's severity
    PRIMARY KEY (run, first_seconds)
) WITHOUT ROWID;
CREATE INDEX item_rows_in_order ON item_rows (severity DESC, time DESC, run, first_seconds, last_seconds, vehicle, rules);

-- What the fleet's figures need of a run, besides its summary.
CREATE TABLE run_coverage (
    run            TEXT PRIMARY KEY,
    vehicle        TEXT NOT NULL,
    ahead          INTEGER NOT NULL,
    watched        INTEGER NOT NULL,
    unseen_seconds REAL NOT NULL,
    offline_at     REAL
) WITHOUT ROWID;
CREATE INDEX run_coverage_by_vehicle ON run_coverage (vehicle);

-- Leads from a verdict's footage to the runs that have it now.
CREATE TABLE run_files (
    run     TEXT NOT NULL,
    content TEXT NOT NULL,
    name    TEXT NOT NULL,
    file    TEXT NOT NULL -- JSON
);
CREATE INDEX run_files_by_run ON run_files (run);
CREATE INDEX run_files_by_content ON run_files (content);
CREATE INDEX run_files_by_name ON run_files (name);

-- Counts the times that events were taken out, so that a reader can tell whether what it has read still holds.
CREATE TABLE erasures (count INTEGER NOT NULL);
INSERT INTO erasures VALUES (0);
