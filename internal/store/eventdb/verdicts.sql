-- The first verdict adds these to a database of any version. Rows are only ever added.

CREATE TABLE IF NOT EXISTS verdict_rows (
    id            INTEGER PRIMARY KEY,
    judged        INTEGER NOT NULL, -- Unix microseconds
    verdict       TEXT NOT NULL,    -- real, false, unsure or ''
    note          TEXT NOT NULL,
    replaces      TEXT NOT NULL,    -- JSON: the ids of earlier rows
    footage       TEXT NOT NULL,    -- JSON: the files and the seconds in them, which is what the verdict is about
    -- The rest is the item as it was then.
    item          TEXT NOT NULL,
    run           TEXT NOT NULL,
    source        TEXT NOT NULL,
    vehicle       TEXT NOT NULL,
    severity      TEXT NOT NULL,
    rules         TEXT NOT NULL,    -- JSON
    first_seconds REAL NOT NULL,
    last_seconds  REAL NOT NULL,
    time          INTEGER,
    position      TEXT NOT NULL     -- JSON
);

CREATE VIEW IF NOT EXISTS verdicts AS
SELECT run, source, vehicle, severity, rules, first_seconds, last_seconds, time, verdict, note, judged
FROM verdict_rows
WHERE (verdict != '' OR note != '') AND id NOT IN (SELECT value FROM verdict_rows AS later, json_each(later.replaces));
