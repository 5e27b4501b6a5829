"""Small clips for the tests of scoring."""

from types import SimpleNamespace

from msgspec import structs

from geovis_edge.data.dataset import Clip
from geovis_edge.data.frame import Frame
from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.data.tracks import Tracks


def spell(letters, entity="person", id=1, target=None, confidence=None, origin=0):
    """A segment of one second for each letter. A dot leaves its second unlabelled."""
    return [
        Segment(entity, id, origin + i, origin + i + 1, letter, target, confidence)
        for i, letter in enumerate(letters)
        if letter != "."
    ]


def make_clip(labels, name="clip", group="all", seconds=10, origin=0, x=1):
    frames = [Frame(origin + i / 10, [[[x + i, 5]]], [1]) for i in range(10 * seconds)]
    tracks = Tracks.from_frames(frames, ["head"], (640, 480))
    return Clip(name=name, group=group, tracks=tracks, labels=Timeline(labels), zones=[])


class Parrot:
    """Stands in for a recognizer, and always answers the same."""

    def __init__(self, answer, people="ab", objects="", trained_on=()):
        self.answer = Timeline(answer)
        self.card = SimpleNamespace(
            person_labels=list(people), object_labels=list(objects), trained_on_clips=trained_on
        )

    def recognize(self, tracks, zones):
        return self.answer

    def label_segments(self, tracks, segments, zones):
        self.given = segments
        return Timeline(structs.replace(segment, label="a") for segment in segments)
