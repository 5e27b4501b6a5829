"""The database's tables, as the steps that lead from an empty file to today's."""

import logging
import sqlite3
from contextlib import closing
from pathlib import Path

from geovis_edge.errors import InputError
from geovis_edge.serve.history.counts import add_to_counts

APPLICATION_ID = int.from_bytes(b"GeoV", "big")

_VERSION_1 = """
CREATE TABLE events (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    camera TEXT NOT NULL,
    label TEXT NOT NULL,
    target TEXT,
    start_time REAL NOT NULL,
    end_time REAL,
    json TEXT NOT NULL
);
CREATE INDEX events_by_end ON events (end_time);
CREATE TABLE outbox (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    receiver TEXT NOT NULL,
    event_id TEXT NOT NULL REFERENCES events (id) ON DELETE CASCADE,
    message TEXT NOT NULL
);
CREATE INDEX outbox_by_receiver ON outbox (receiver, number);
CREATE INDEX outbox_by_event ON outbox (event_id);
"""

_VERSION_2 = """
-- Each combination that ever had an event. Filters and counts look here first.
CREATE TABLE kinds (
    kind INTEGER PRIMARY KEY,
    camera TEXT NOT NULL,
    rule TEXT NOT NULL,
    label TEXT,
    target TEXT
);
CREATE INDEX kinds_by_name ON kinds (camera, rule, label, target);
INSERT INTO kinds (camera, rule, label, target)
SELECT DISTINCT camera, label, label, target FROM events;

CREATE TABLE upgraded (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    camera TEXT NOT NULL,
    label TEXT,
    target TEXT,
    start_time REAL NOT NULL,
    end_time REAL,
    json TEXT NOT NULL,
    rule TEXT NOT NULL,
    mark INTEGER,
    kind INTEGER NOT NULL,
    uptime REAL NOT NULL
);
-- Version 1 kept no uptime. A gap of more than a day may be the clock's, so it counts as one day.
INSERT INTO upgraded
SELECT number, id, e.camera, e.label, e.target, start_time, end_time,
    json_set(json, '$.rule', e.label), e.label, NULL, kind, uptime
FROM (
    SELECT number, sum(gap) OVER (ORDER BY number) AS uptime FROM (
        SELECT number, max(-86400, min(86400, ifnull(seen - lag(seen) OVER (ORDER BY number), 0)))
            AS gap
        FROM (SELECT number, ifnull(end_time, start_time) AS seen FROM events)
    )
) CROSS JOIN events AS e USING (number) CROSS JOIN kinds AS k
    ON k.camera = e.camera AND k.rule = e.label AND k.label = e.label AND k.target IS e.target;
DROP TABLE events;
ALTER TABLE upgraded RENAME TO events;
CREATE INDEX events_by_end ON events (end_time);
CREATE INDEX events_by_kind ON events (kind, number, start_time);
CREATE INDEX events_by_mark ON events (mark, number, kind, start_time) WHERE mark IS NOT NULL;
CREATE INDEX events_by_uptime ON events (uptime);

-- The seconds that services have run on this file, in all.
CREATE TABLE uptime (seconds REAL NOT NULL);
INSERT INTO uptime SELECT ifnull((SELECT uptime FROM events ORDER BY number DESC LIMIT 1), 0);

-- The numbers between which an hour's events lie, whatever the clock has done.
CREATE TABLE hours (hour INTEGER PRIMARY KEY, first INTEGER NOT NULL, last INTEGER NOT NULL);
INSERT INTO hours
SELECT CAST(start_time / 3600 AS INTEGER), min(number), max(number) FROM events GROUP BY 1;

CREATE TABLE counts (part INTEGER PRIMARY KEY, day INTEGER NOT NULL, entries BLOB NOT NULL);
CREATE INDEX counts_by_day ON counts (day);

CREATE TABLE set_aside (
    number INTEGER PRIMARY KEY,
    receiver TEXT NOT NULL,
    event_id TEXT NOT NULL REFERENCES events (id) ON DELETE CASCADE,
    message TEXT NOT NULL,
    reason TEXT NOT NULL
);
CREATE INDEX set_aside_by_event ON set_aside (event_id);

CREATE TABLE evidence (
    event_id TEXT NOT NULL REFERENCES events (id) ON DELETE CASCADE,
    form TEXT NOT NULL,
    data BLOB NOT NULL,
    UNIQUE (event_id, form)
);
CREATE INDEX evidence_by_form ON evidence (form);
CREATE TABLE evidence_sizes (form TEXT PRIMARY KEY, bytes INTEGER NOT NULL);
INSERT INTO evidence_sizes VALUES ('replay', 0), ('picture', 0);
CREATE TRIGGER evidence_added AFTER INSERT ON evidence BEGIN
    UPDATE evidence_sizes SET bytes = bytes + length(new.data) WHERE form = new.form;
END;
CREATE TRIGGER evidence_deleted AFTER DELETE ON evidence BEGIN
    UPDATE evidence_sizes SET bytes = bytes - length(old.data) WHERE form = old.form;
END;
"""

# Step N leads from schema version N to N + 1. Steps are added, and never changed.
MIGRATIONS = (_VERSION_1, _VERSION_2)

logger = logging.getLogger(__name__)


def checked_version(database: sqlite3.Connection, path: Path) -> int:
    """The file's schema version. Refuses a file that is not ours to change."""
    application, version, tables = database.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and application != APPLICATION_ID:
        raise InputError(f"{path} is another program's database. Choose another path.")
    if version > len(MIGRATIONS):
        raise InputError(
            f"{path} has schema version {version}, but this geovis-edge reads up to"
            f" {len(MIGRATIONS)}. Upgrade the package."
        )
    return int(version)


def migrate(database: sqlite3.Connection, version: int) -> None:
    """Take the steps after `version`, all or none. Foreign keys must be off."""
    if version == len(MIGRATIONS):
        return
    if version:
        logger.info("Upgrading the database from schema version %d.", version)
    with database:
        database.executescript(
            f"PRAGMA secure_delete = OFF; BEGIN EXCLUSIVE; {''.join(MIGRATIONS[version:])}"
            f" PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {len(MIGRATIONS)};"
        )
        if version == 1:
            ended = "SELECT kind, start_time, end_time FROM events WHERE end_time IS NOT NULL"
            with closing(database.execute(ended)) as rows:
                while page := rows.fetchmany(10_000):
                    add_to_counts(database, page)
