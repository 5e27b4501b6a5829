"""A model for which everyone uses the nearest zone, and tracks for it.

`python -m tests.serve.stand_in site.toml` serves a site with that model.
"""

import json
import logging
import sys

import numpy as np

from geovis_edge.runtime.card import Card, Decoding, Features, Labels
from geovis_edge.runtime.recognizer import Recognizer
from geovis_edge.serve import read_site, serve
from geovis_edge.serve.history.record import Record

HEADER = json.dumps({"skeleton": "coco17", "size": [640, 480]})
ZONES = [
    {"name": "atm", "box": [0.2, 0.3, 0.3, 0.5]},
    {"name": "desk", "box": [0.7, 0.3, 0.8, 0.5]},
]
AT_ATM, AT_DESK = 160, 480
CONFIDENCE = 0.9
CARD = Card(
    family="stand-in",
    native=False,
    state_width=1,
    weights=0,
    settings={},
    features=Features(
        ("neck", "mid_hip", "left_wrist", "right_wrist"), 10, 0, 1, 100, zones_only=True
    ),
    decoding=Decoding(Labels(("standing", "using"), ((0, 0),) * 2, (False, True)), Labels(), 1, 1),
)
_LEFT = [(5, -5), (10, 0), (25, 25), (30, 65), (30, 100), (15, 105), (15, 160), (15, 215)]
_BODY = np.array([(0, 0), *((side * x, y) for x, y in _LEFT for side in (1, -1))], float)


def everyone_is_using(inputs):
    people = len(inputs["person_keypoints"])
    scores = np.tile(np.log([1 - CONFIDENCE, CONFIDENCE]), (people, 2))
    return scores, np.zeros(0), np.ones(people), np.ones(people), inputs["state"]


def load_model(_name):
    return Recognizer.from_function(CARD, everyone_is_using, "stand-in")


def line(time, people=(), sway=True):
    """A frame, given each id's place across the picture."""
    shift = round(np.sin(7 * time), 3) if sway else 0
    rows = [
        {"id": id, "keypoints": (_BODY + np.array([x + shift, 150])).tolist()}
        for id, x in dict(people).items()
    ]
    return json.dumps({"time": round(time, 3), "people": rows})


def lines(start, end, people=()):
    """Ten frames a second, from `start` to `end` inclusive."""
    return [line(step / 10, people) for step in range(round(10 * start), round(10 * end) + 1)]


def record(number, **changes):
    """An event of ten seconds that has ended."""
    start = changes.pop("start_time", 1000.0 + number)
    fields = {
        "id": f"event{number}",
        "camera": "door",
        "label": "using",
        "target": "atm",
        "person": number,
        "person_ids": (number,),
        "confidence": 0.5,
        "start_time": start,
        "last_seen": start + 10,
        "end_time": start + 10,
        "end_reason": "finished",
    }
    return Record(**fields | changes)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO)
    serve(read_site(sys.argv[1]), load_model)
