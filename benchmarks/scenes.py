"""Simulated scenes for a model, and a user's loop over them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count, islice, zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

import geovis_edge as gv
from benchmarks.timing import Call
from geovis_edge import _engine
from geovis_edge.data.chunk import Sightings
from geovis_edge.runtime.backends import start_engine
from geovis_edge.runtime.camera import camera_for
from geovis_edge.runtime.model_file import Arrays, Model
from geovis_edge.simulation.lobby import simulate_crowd
from geovis_edge.simulation.tabletop import simulate_tabletop

SCENE_SECONDS = 60
CHECKED_SCENES = 12
"""For a label check without real clips. Among four, one near tie is 1% of the frames."""
MOST_SCENES = 32
"""Further streams repeat them."""


def scene_for(model: Model, seconds: float, seed: int = 0, people: int | None = None) -> gv.Clip:
    """Simulated motion at the model's rate, so that one frame is one step."""
    card = model.card
    if card.reads_objects:
        people = people or 3
        clip = simulate_tabletop(people, people * 5 // 3, seconds, card.rate, seed)
    else:
        clip = simulate_crowd(people or 8, seconds, card.rate, seed).clip
    width = card.features.person_appearance
    return with_appearance(clip, width) if width else clip


def scenes_for(model: Model, streams: int, seconds: float = SCENE_SECONDS) -> list[gv.Clip]:
    """A scene for each stream."""
    clips = [scene_for(model, seconds, seed) for seed in range(min(streams, MOST_SCENES))]
    return [clips[stream % len(clips)] for stream in range(streams)]


def with_appearance(clip: gv.Clip, width: int) -> gv.Clip:
    """Add vectors like a backbone's: never negative, and changing smoothly with the motion."""

    def seen(rows: Sightings) -> Sightings:
        places = np.nan_to_num(rows.values).reshape(len(rows.ids), -1) / clip.tracks.size[1]
        mix = np.random.default_rng(0).standard_normal((places.shape[1], width), np.float32)
        waves = np.sin(places @ mix * np.float32(16 / places.shape[1] ** 0.5))
        return replace(rows, appearance=np.maximum(waves, 0))

    chunks = [
        replace(chunk, people=seen(chunk.people), objects=seen(chunk.objects))
        for chunk in clip.tracks.chunks()
    ]
    return replace(clip, tracks=replace(clip.tracks, chunks=lambda: chunks))


def whole_push(recognizer: gv.Recognizer, clips: Sequence[gv.Clip], objects: bool = True) -> Call:
    """One step as a user writes it: build each Frame, push, and read each person's label."""
    streams = [
        recognizer.stream(c.tracks.skeleton, c.tracks.size, c.zones, object_labels=objects)
        for c in clips
    ]
    fields = {
        key: [
            (
                f.keypoints,
                f.person_ids,
                f.boxes,
                f.object_ids,
                f.person_appearance,
                f.object_appearance,
            )
            for f in clip.tracks
        ]
        for key, clip in {id(clip): clip for clip in clips}.items()
    }
    # Played back and forth, so that nobody jumps.
    moments = list(zip(*(fields[id(clip)] for clip in clips), strict=True))
    moments += moments[-2:0:-1]
    steps, period, frame = count(), 1 / recognizer.card.rate, gv.Frame

    def one() -> Any:
        step = next(steps)
        keypoints, people, boxes, objects, looks, object_looks = moments[step % len(moments)][0]
        update = streams[0].push(
            frame(step * period, keypoints, people, boxes, objects, None, looks, object_looks)
        )
        return [person.label for person in update.people.values()]

    def many() -> Any:
        step = next(steps)
        seen = zip(streams, moments[step % len(moments)], strict=True)
        now = step * period
        updates = recognizer.push(
            {
                stream: frame(now, keypoints, people, boxes, objects, None, looks, object_looks)
                for stream, (keypoints, people, boxes, objects, looks, object_looks) in seen
            }
        )
        return [person.label for update in updates.values() for person in update.people.values()]

    return one if len(streams) == 1 else many


def batch_push(recognizer: gv.Recognizer, clips: Sequence[gv.Clip]) -> Call:
    """The same step through `Recognizer.batch`, from arrays with an axis of cameras."""
    tracks, zones = clips[0].tracks, [clip.zones for clip in clips]
    batch = recognizer.batch(len(clips), tracks.skeleton, tracks.size, zones)
    scenes = list(zip(*(clip.tracks for clip in clips[:MOST_SCENES]), strict=True))
    names = ["keypoints", "person_ids"]
    names += ["boxes", "object_ids"] * recognizer.card.reads_objects
    names += ["person_appearance", "object_appearance"] * bool(
        recognizer.card.features.person_appearance
    )

    def stacked(frames: Sequence[gv.Frame], name: str) -> NDArray[Any]:
        rows = [np.asarray(getattr(frame, name)) for frame in frames]
        fullest = max(rows, key=len)
        array = np.full((len(rows), *fullest.shape), -1, fullest.dtype)
        for slots, filled in zip(array, rows, strict=True):
            slots[: len(filled)] = filled
        return array

    moments = [{name: stacked(frames, name) for name in names} for frames in scenes]
    moments += moments[-2:0:-1]
    steps, period = count(), 1 / recognizer.card.rate
    scene_of = np.arange(len(clips)) % MOST_SCENES

    def push() -> Any:
        step = next(steps)
        arrays = moments[step % len(moments)]
        if len(clips) > MOST_SCENES:
            arrays = {name: array.take(scene_of, 0) for name, array in arrays.items()}
        return batch.push(np.full(len(clips), step * period), **arrays).labels

    return push


def streamed(recognizer: gv.Recognizer, clips: Sequence[gv.Clip]) -> list[gv.Timeline]:
    """Each clip's timeline, from streams that step together."""
    streams = [recognizer.stream(c.tracks.skeleton, c.tracks.size, c.zones) for c in clips]
    segments: dict[gv.Stream, list[gv.Segment]] = {stream: [] for stream in streams}
    for frames in zip_longest(*(clip.tracks for clip in clips)):
        playing = {s: frame for s, frame in zip(streams, frames, strict=True) if frame is not None}
        for stream, update in recognizer.push(playing).items():
            segments[stream] += update.ended
    return [gv.Timeline(ended + stream.close().ended) for stream, ended in segments.items()]


def network_inputs(model: Model, clips: Sequence[gv.Clip], frames: int | None = None) -> Arrays:
    """One batch of the clips, or of their first `frames`, from a fresh state."""
    features, tracks = model.card.features, [clip.tracks for clip in clips]
    cameras = [camera_for(features, c.tracks.skeleton, c.tracks.size, c.zones) for c in clips]
    if frames is not None:
        tracks = [gv.Tracks.from_frames(islice(t, frames), t.skeleton, t.size) for t in tracks]
    inputs = _engine.featurize(features, cameras, tracks)["inputs"]
    return inputs | {"state": np.zeros((inputs["tracks"].shape[1], model.card.state_width), "f4")}


def network_traffic(model: Model, clips: Sequence[gv.Clip]) -> tuple[Arrays, Any, float]:
    """A real step's inputs and scores, and the share of gates that open over the scene."""
    engine = start_engine(model, "auto", 1, "float32").engine
    calls = []

    def run(inputs: Arrays) -> Any:
        calls.append((inputs, engine.forward(inputs)))
        return calls[-1][1]

    push = whole_push(gv.Recognizer.from_function(model.card, run, "recorder"), clips)
    for _ in range(len(clips[0].tracks)):
        push()
    opened = float(np.mean(np.concatenate([outputs[3] for _, outputs in calls]) > 0))
    return calls[-1][0], calls[-1][1][0], opened
