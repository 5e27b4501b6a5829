import numpy as np
from msgspec.structs import replace

import geovis_edge as gv

SIZE = (1920, 1080)


def recognize(recognizer, frames, skeleton="coco17", size=SIZE, zones=None):
    return recognizer.recognize(gv.Tracks.from_frames(frames, skeleton, size), zones)


def play(stream, frames):
    return [*map(stream.push, frames), stream.close()]


def ended(updates):
    return gv.Timeline(segment for update in updates for segment in update.ended)


def spans(timeline):
    return sorted((s.entity, str(s.id), s.start, s.end, s.label, str(s.target)) for s in timeline)


def of(timeline, entity, id):
    return timeline.by_entity().get((entity, str(id)), [])


def keep(frame, people=slice(None), objects=slice(None)):
    """Some of a frame's rows."""
    return gv.Frame(
        frame.time,
        frame.keypoints[people],
        np.array(frame.person_ids, object)[people].tolist(),
        frame.boxes[objects],
        np.array(frame.object_ids, object)[objects].tolist(),
    )


def moved(frame, scale=1, shift=(0, 0)):
    keypoints = frame.keypoints.copy()
    keypoints[..., :2] = keypoints[..., :2] * scale + shift
    return replace(frame, keypoints=keypoints, boxes=frame.boxes * scale + np.tile(shift, 2))


def agreement(pairs):
    """The share of people's time, in 30ths of a second, that has one label in both timelines."""
    same = []
    for first, second in pairs:
        for (entity, id), segments in first.by_entity().items():
            if entity == "person":
                for time in np.arange(segments[0].start, segments[-1].end, 1 / 30) + 1e-4:
                    same.append(label_at(segments, time) == label_at(of(second, entity, id), time))
    return np.mean(same)


def label_at(segments, time):
    return next((s.label for s in segments if s.start <= time < s.end), None)
