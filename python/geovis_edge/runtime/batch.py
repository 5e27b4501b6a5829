"""Many like cameras, with arrays in and arrays out."""

from typing import Any

import numpy as np
from msgspec import structs
from numpy.typing import ArrayLike, NDArray

from geovis_edge import _engine
from geovis_edge.data.frame import as_array
from geovis_edge.data.update import BatchUpdate, ByCamera, News
from geovis_edge.errors import InputError
from geovis_edge.runtime.stream import Stream


class Batch:
    """Made by `Recognizer.batch`. Each camera gets the result that its own stream would."""

    def __init__(self, engine: _engine.Engine, streams: list[Stream]) -> None:
        self._engine, self._streams = engine, streams

    def __len__(self) -> int:
        return len(self._streams)

    def push(
        self,
        times: ArrayLike,
        keypoints: ArrayLike | None = None,
        person_ids: ArrayLike | None = None,
        boxes: ArrayLike | None = None,
        object_ids: ArrayLike | None = None,
        object_names: ArrayLike | None = None,
        person_appearance: ArrayLike | None = None,
        object_appearance: ArrayLike | None = None,
    ) -> BatchUpdate:
        """Take a `Frame`'s fields, each with a first axis of cameras.

        A time of NaN is a camera with no frame, and an id of -1 an empty slot.
        """
        people = self._rows(
            person_ids=(person_ids, ()),
            keypoints=(keypoints, ("joints", "2 or 3")),
            person_appearance=(person_appearance, ("width",)),
        )
        objects = self._rows(
            object_ids=(object_ids, ()),
            boxes=(boxes, ("4",)),
            object_appearance=(object_appearance, ("width",)),
            object_names=(object_names, ()),
        )
        news, *arrays = self._engine.step_arrays(self._streams, self._times(times), people, objects)
        return BatchUpdate(*structs.astuple(news), *arrays)

    def close(self) -> News:
        """End every open segment."""
        last = list(enumerate(stream.close() for stream in self._streams))
        started = ByCamera({camera: update.started for camera, update in last if update.started})
        ended = ByCamera({camera: update.ended for camera, update in last if update.ended})
        return News(started, ended, {}, {})

    def _times(self, given: ArrayLike) -> NDArray[Any]:
        times = as_array(given, "times")
        if times.shape != (len(self),):
            raise InputError(f"times must have the shape ({len(self)},), but got {times.shape}.")
        # Past that, a step of float32 is 2 ms, and at today's Unix time two minutes.
        if times.dtype.kind == "f" and times.itemsize < 8 and np.any(np.abs(times) > 2**14):
            raise InputError(f"{times.dtype} is too coarse for these times. Give them as float64.")
        return times

    def _rows(self, **fields: tuple[ArrayLike | None, tuple[str, ...]]) -> tuple[Any, ...]:
        """Join the axes of cameras and of slots. Each field comes with its further axes."""
        rows: list[NDArray[Any] | None] = []
        slots = None
        for name, (given, axes) in fields.items():
            if given is None:
                rows.append(None)
                continue
            array = as_array(given, name, text=not axes)
            shape = array.shape
            if (
                len(shape) != 2 + len(axes)
                or shape[0] != len(self)
                or slots not in (None, shape[1])
            ):
                wanted = ", ".join([str(len(self)), str(slots or "slots"), *axes])
                raise InputError(f"{name} must have the shape ({wanted}), but got {shape}.")
            slots = shape[1]
            rows.append(array.reshape(shape[0] * slots, *shape[2:]))
        return tuple(rows)
