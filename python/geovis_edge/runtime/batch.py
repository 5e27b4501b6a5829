"""Many like cameras, with arrays in and arrays out."""

from numpy.typing import ArrayLike

from geovis_edge import _engine
from geovis_edge.data.update import BatchUpdate, ByCamera, News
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
        fields = times, keypoints, person_ids, boxes, object_ids, object_names
        return self._engine.step_arrays(
            self._streams, (*fields, person_appearance, object_appearance)
        )

    def close(self) -> News:
        """End every open segment."""
        last = list(enumerate(stream.close() for stream in self._streams))
        started = ByCamera({camera: update.started for camera, update in last if update.started})
        ended = ByCamera({camera: update.ended for camera, update in last if update.ended})
        return News(started, ended, {}, {}, [update.time for _, update in last])
