-- Version 1. Users keep these databases, so a change goes in a new file.
CREATE TABLE runs (
    run     TEXT PRIMARY KEY,
    source  TEXT NOT NULL,
    setup   TEXT,          -- JSON
    state   TEXT,          -- of the latest status that is not a gap
    detail  TEXT
);
CREATE TABLE events (
    id      INTEGER PRIMARY KEY,
    run     TEXT NOT NULL,
    seq     INTEGER NOT NULL,
    source  TEXT NOT NULL,
    type    TEXT NOT NULL,
    frame   INTEGER NOT NULL,
    seconds REAL NOT NULL, -- the event's offset
    time    INTEGER,       -- Unix microseconds
    tube    INTEGER,
    json    TEXT NOT NULL, -- the whole event
    UNIQUE (run, seq)
);
CREATE TABLE tubes (
    run           TEXT NOT NULL,
    tube          INTEGER NOT NULL,
    source        TEXT NOT NULL,
    agent         TEXT NOT NULL,
    first_frame   INTEGER NOT NULL,
    last_frame    INTEGER NOT NULL,
    first_seconds REAL NOT NULL,
    last_seconds  REAL NOT NULL,
    ended         INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (run, tube)
);
CREATE TABLE intervals (
    run           TEXT NOT NULL,
    tube          INTEGER NOT NULL,
    kind          TEXT NOT NULL, -- action or location
    label         TEXT NOT NULL,
    first_frame   INTEGER NOT NULL,
    last_frame    INTEGER NOT NULL,
    first_seconds REAL NOT NULL,
    last_seconds  REAL NOT NULL,
    ended         INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX intervals_by_tube ON intervals (run, tube, ended);
