-- Version 3 stores each incident as the program pairs it, where version 2 paired them again in a view.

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

CREATE VIEW IF NOT EXISTS incidents AS
SELECT run, source, rule, tube, agent, first_seconds, last_seconds, time, lat, lon, distance, ttc, ended,
       severity, approximate
FROM incident_rows;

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
