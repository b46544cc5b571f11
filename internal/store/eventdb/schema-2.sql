-- Version 2 adds places and incidents. They are views, since a new column could break a user's own view or trigger.
-- A name that a user has already given to a table or view stays theirs.

CREATE VIEW IF NOT EXISTS positions AS
SELECT run, source, frame, seconds, time,
       json ->> '$.position.lat' AS lat, json ->> '$.position.lon' AS lon,
       json ->> '$.position.speed' AS speed, json ->> '$.position.heading' AS heading
FROM events WHERE type = 'frame' AND json ->> '$.position' IS NOT NULL;

-- Each violation, with the cleared event that follows it, if there is one.
CREATE VIEW IF NOT EXISTS incidents AS
SELECT v.run, v.source, v.json ->> '$.rule' AS rule, v.tube, v.json ->> '$.object.agent' AS agent,
       coalesce(c.json ->> '$.incident.start', v.seconds) AS first_seconds,
       coalesce(c.json ->> '$.incident.end', v.seconds) AS last_seconds,
       v.time + CAST(round(1e6 * (coalesce(c.json ->> '$.incident.start', v.seconds) - v.seconds)) AS INTEGER) AS time,
       v.json ->> '$.position.lat' AS lat, v.json ->> '$.position.lon' AS lon,
       coalesce(c.json ->> '$.incident.distance', v.json ->> '$.object.distance') AS distance,
       coalesce(c.json ->> '$.incident.ttc', v.json ->> '$.object.ttc') AS ttc,
       c.id IS NOT NULL AS ended
FROM events v LEFT JOIN events c ON c.id = (
    SELECT id FROM events
    WHERE type = 'cleared' AND run = v.run AND seconds >= v.seconds AND +seq > v.seq
      AND tube = v.tube AND json ->> '$.rule' = v.json ->> '$.rule'
    ORDER BY seconds, id LIMIT 1)
WHERE v.type = 'violation';

CREATE INDEX IF NOT EXISTS events_by_type ON events (type, run, seconds);
