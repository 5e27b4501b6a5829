"""With no stand-in: real skeletons, Mosquitto, the bundled model and the database."""

import json
import sqlite3
from contextlib import closing

from msgspec.structs import replace
from tests.serve.peers import ask, events_of, eventually

from geovis_edge.runtime.recognizer import Recognizer


def test_a_real_fall_is_sent_stored_replayed_and_counted(shared_data, start, broker, peer):
    header, *frames = (shared_data / "urfall/fall-01.jsonl").read_text().splitlines()
    peer.publish("in/room", header, retain=True)
    site = 'evidence = "skeletons"\n[cameras.room]\ntopic = "in/room"\ntimeout = 600'
    service = start(site, broker, Recognizer)
    eventually(lambda: peer.state("available") == "online")
    nobody = [json.dumps({"time": 5.4 + step / 10, "people": []}) for step in range(60)]
    camera, lines = service.cameras["room"], frames + nobody
    for sent in range(0, len(lines), 20):
        peer.publish("in/room", lines[sent : sent + 20])
        eventually(lambda due=sent + 20: camera.frames in (due, len(lines)))

    [message] = eventually(lambda: peer.messages)
    event = message["after"]
    assert (message["type"], event["rule"], event["person"]) == ("new", "fall", 1)
    eventually(lambda: peer.state("room/fall/active") == "ON")

    service.apply(replace(service.site, cameras={}))
    eventually(lambda: [e["end_reason"] for e in events_of(service.url)] == ["stopped"])
    replay = ask(service.url, "/api/replay", id=event["id"]).json
    nose = [f["people"][0]["keypoints"][0][1] for f in replay["frames"] if f["people"]]
    assert nose[0] < 150 < 350 < max(filter(None, nose))
    assert "lying" in [segment["label"] for segment in replay["segments"]]
    [count] = ask(service.url, "/api/counts", per="day").json["counts"]
    assert (count["camera"], count["rule"], count["count"]) == ("room", "fall", 1)
    with closing(sqlite3.connect(service.site.database.path)) as database:
        eventually(lambda: database.execute("SELECT * FROM evidence").fetchall())
