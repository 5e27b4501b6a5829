from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from geovis_edge.data.chunk import Chunk
from geovis_edge.data.frame import Frame, Id
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.timeline import Segment
from geovis_edge.data.tracks import Tracks
from geovis_edge.data.update import BatchUpdate, News, Update
from geovis_edge.runtime.card import Decoding, Features
from geovis_edge.runtime.stream import Stream as _Stream

_Floats = NDArray[np.float32]
_Arrays = dict[str, NDArray[Any]]

KEYPOINT_FEATURES: int
PAIR_FEATURES: int
MOST_NEIGHBOURS: int
MOST_IN_FRAME: int
WIDEST_APPEARANCE: int
LONGEST_WINDOW: int
TIME_TOLERANCE: float
LONGEST_INTERPOLATION: float
LEAST_CONFIDENCE: float
PERSON_MEMORY: float

def instruction_sets() -> list[str]: ...

class Body:
    def __init__(
        self,
        keypoints: int,
        joints: int,
        points: Sequence[Sequence[Sequence[tuple[int, float]]]],
        bones: Sequence[tuple[int, int, float]],
        anchors: Sequence[int],
        probes: Sequence[int],
        twins: Sequence[tuple[int, int, bool]],
        spines: Sequence[tuple[int, int]],
        /,
    ) -> None: ...
    def locate(self, keypoints: _Floats, /) -> tuple[_Floats, _Floats]: ...

class Camera:
    def __init__(
        self,
        body: Body,
        width: float,
        height: float,
        zones: Sequence[tuple[str, Sequence[float]]],
        /,
        rotate: int = 0,
    ) -> None: ...

class FrameChecker:
    def __init__(self, skeleton: Skeleton, width: float, height: float, /) -> None: ...
    def check(self, frame: Frame, /) -> None: ...
    def check_chunk(self, chunk: Chunk, source: str, /) -> None: ...

class Network:
    @staticmethod
    def native(
        family: str,
        instruction_set: str,
        weights: Mapping[str, _Floats],
        features: Features,
        decoding: Decoding,
        /,
        precision: str = "float32",
    ) -> Network: ...
    @staticmethod
    def from_function(
        run: Callable[[_Arrays], Sequence[_Floats]], features: Features, state_width: int, /
    ) -> Network: ...

class Stream:
    def __init__(
        self, engine: Engine, camera: Camera, skeleton: Skeleton, name: str, object_labels: bool, /
    ) -> None: ...
    def push(self, frame: Frame, /) -> Update: ...
    def guesses(self) -> Update: ...
    def close(self) -> Update: ...
    @property
    def problem(self) -> str | None: ...
    @property
    def untracked(self) -> int: ...

class Engine:
    def __init__(
        self, features: Features, decoding: Decoding, network: Network, threads: int, /
    ) -> None: ...
    def push(self, streams: list[_Stream], frames: list[Frame], /) -> dict[_Stream, Update]: ...
    def step(self, streams: list[_Stream], frames: list[Frame] | Chunk, /) -> News: ...
    def step_arrays(self, streams: list[_Stream], fields: tuple[Any, ...], /) -> BatchUpdate: ...
    # With the segments come a problem, and whether none of them is to be trusted.
    def recognize(
        self, camera: Camera, tracks: Tracks, object_labels: bool, overhang: float, /
    ) -> tuple[list[Segment], str | None, bool]: ...
    def forward(self, inputs: _Arrays, /) -> list[_Floats]: ...

class _Featurized(TypedDict):
    inputs: _Arrays
    ids: list[Id]
    row_ids: NDArray[np.int32]
    recordings: NDArray[np.int32]
    times: NDArray[np.float64]
    candidates: NDArray[np.int32]

def featurize(
    features: Features, cameras: Sequence[Camera], recordings: Sequence[Tracks], /
) -> _Featurized: ...
def parse_joints(texts: list[Any], joints: int, /) -> tuple[_Floats, int]: ...
def sample_picture(
    planes: Sequence[NDArray[np.uint8]],
    affine: Sequence[Sequence[float]],
    colours: Sequence[Sequence[float]],
    fill: int,
    out: NDArray[np.uint8],
    /,
) -> None: ...
