-- A database as schema version 1 wrote it. Every later version must open it, so never edit it.
PRAGMA application_id = 1197829974;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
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
INSERT INTO "events" VALUES(1,'event1','door','using','atm',1001.0,1011.0,'{"id":"event1","camera":"door","label":"using","target":"atm","person":1,"person_ids":[1],"confidence":0.5,"start_time":1001.0,"last_seen":1011.0,"end_time":1011.0,"end_reason":"finished"}');
INSERT INTO "events" VALUES(2,'event2','door','using','atm',1002.0,NULL,'{"id":"event2","camera":"door","label":"using","target":"atm","person":2,"person_ids":[2],"confidence":0.5,"start_time":1002.0,"last_seen":1012.0,"end_time":null,"end_reason":null}');
CREATE TABLE outbox (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        receiver TEXT NOT NULL,
        event_id TEXT NOT NULL REFERENCES events (id) ON DELETE CASCADE,
        message TEXT NOT NULL
    );
INSERT INTO "outbox" VALUES(1,'mqtt','event1','{"type":"end","after":{"id":"event1","camera":"door","label":"using","target":"atm","person":1,"person_ids":[1],"confidence":0.5,"start_time":1001.0,"last_seen":1011.0,"end_time":1011.0,"end_reason":"finished"}}');
INSERT INTO "outbox" VALUES(2,'mqtt','event2','{"type":"new","after":{"id":"event2","camera":"door","label":"using","target":"atm","person":2,"person_ids":[2],"confidence":0.5,"start_time":1002.0,"last_seen":1012.0,"end_time":null,"end_reason":null}}');
CREATE INDEX events_by_end ON events (end_time);
CREATE INDEX outbox_by_receiver ON outbox (receiver, number);
CREATE INDEX outbox_by_event ON outbox (event_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('events',2);
INSERT INTO "sqlite_sequence" VALUES('outbox',2);
COMMIT;
