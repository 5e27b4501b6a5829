"""Simulated scenes for a model, and a user's loop over them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

import geovis_edge as gv
from benchmarks.timing import Call
from geovis_edge.data.chunk import Sightings
from geovis_edge.runtime.backends import start_engine
from geovis_edge.runtime.model_file import Arrays, Model
from geovis_edge.simulation.lobby import simulate_crowd
from geovis_edge.simulation.tabletop import simulate_tabletop

SCENE_SECONDS = 60
MOST_SCENES = 32
"""Further streams repeat them."""


def scenes_for(model: Model, streams: int, seconds: float = SCENE_SECONDS) -> list[gv.Clip]:
    """Simulated motion at the model's rate, so that one frame is one step."""
    card, seeds = model.card, range(min(streams, MOST_SCENES))
    if card.reads_objects:
        clips = [simulate_tabletop(3, 5, seconds, card.rate, seed) for seed in seeds]
    else:
        clips = [simulate_crowd(8, seconds, card.rate, seed).clip for seed in seeds]
    if width := card.features.person_appearance:
        clips = [with_appearance(clip, width) for clip in clips]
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


def whole_push(recognizer: gv.Recognizer, clips: Sequence[gv.Clip]) -> Call:
    """One step as a user writes it: build each Frame, push, and read each person's label."""
    streams = [recognizer.stream(c.tracks.skeleton, c.tracks.size, c.zones) for c in clips]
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


def network_traffic(model: Model, clips: Sequence[gv.Clip]) -> tuple[Arrays, Any, float]:
    """A real step's inputs and scores, and the share of gates that open over the scene."""
    engine = start_engine(model, "auto", 1)[-1]
    calls = []

    def run(inputs: Arrays) -> Any:
        calls.append((inputs, engine.forward(inputs)))
        return calls[-1][1]

    push = whole_push(gv.Recognizer.from_function(model.card, run, "recorder"), clips)
    for _ in range(len(clips[0].tracks)):
        push()
    opened = float(np.mean(np.concatenate([outputs[3] for _, outputs in calls]) > 0))
    return calls[-1][0], calls[-1][1][0], opened
