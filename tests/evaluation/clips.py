"""Small clips for the tests of scoring."""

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
