"""MoveNet SinglePose (Votel and Li, 2021), on crops that have the shape of the body.

The published graph reads a square, most of which is background, and spends a third of its time
choosing among its heatmaps. Up to those it is all convolutions, so it is cut there, and run on any
shape.
"""

from collections.abc import Sequence
from functools import cache, partial
from math import atan2, dist, pi
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray
from scipy.special import expit

from geovis_edge.data.skeleton import Skeleton
from geovis_edge.tracking.boxes import Boxes
from geovis_edge.video.lite_network import LiteNetwork
from geovis_edge.video.pictures import (
    Affine,
    Picture,
    Pixels,
    Size,
    covering,
    in_picture,
    inverse,
    window,
)
from geovis_edge.video.poses import BUST, CROWD, Place, Pose, cut_alone

HEADS = (b"center_0/", b"kpt_heatmap_0/", b"kpt_regress_0/", b"kpt_offset_0/")
STRIDE = 4
NEARNESS = np.float32(1.8)  # the graph divides each heatmap by the distance plus this
# Margins, in the box's longer side. A detector's box often leaves out a raised arm.
MARGIN, HEADROOM, SQUARE_MARGIN = 0.075, 0.18, 0.15
SQUARE = (192, 192)
SMALL = ((64, 128), (96, 128))
USUAL = ((96, 192), (128, 192), (192, 128))
DETAILED = ((160, 256),)  # with room for an arm at each side
SMALL_PIXELS, DETAILED_PIXELS = 110, 150  # a smaller box has no detail for a larger crop
WEAK_SCORE, SURE_SCORE = 0.4, 0.5
# Its authors count a joint from a score of 0.2, and a stream counts it from 0.3.
CONFIDENCE = (0, 0.2, 1), (0, 0.3, 1)
JOINTS, WRISTS = np.arange(17), (9, 10)
FOUND_HEAT = 0.28  # below it, a wrist is looked for elsewhere
LOYALTY = 1.5  # how much hotter another peak must be to take a resting hand

Hands = dict[int, NDArray[np.float64]]
"""By joint."""


class MoveNet:
    skeleton = Skeleton.of("coco17")

    def __init__(self, content: bytes) -> None:
        self._network = cache(partial(_of_size, _up_to_heads(content)))
        self._network(USUAL[0])

    def __call__(
        self, picture: Picture, places: Sequence[Place], crowd: Boxes
    ) -> list[Pose | None]:
        return [self._find(picture, place, crowd) for place in places]

    def _find(self, picture: Picture, place: Place, crowd: Boxes) -> Pose:
        """Someone who lies is often found better in a crop that is turned to stand them up."""
        left, top, right, bottom = place.box.tolist()
        lying = right - left > 1.1 * (bottom - top)
        crowded = len(crowd) >= CROWD
        hands = _resting_hands(place)
        first = _turns_of(place.earlier) if lying else 0

        def look(affine: Affine, size: Size) -> Pose:
            return self._pose(cut_alone(picture, affine, size, place.box, crowd), affine, hands)

        best = look(*_fitted_window(place, first, crowded))
        if lying:
            others = [
                _fitted_window(place, turns, crowded) for turns in (0, 1, -1) if turns != first
            ]
        elif best.score < WEAK_SCORE and bottom - top >= DETAILED_PIXELS and not crowded:
            others = [(covering(place.box, SQUARE, 1 + 2 * SQUARE_MARGIN), SQUARE)]
        else:
            others = []
        for other in others:
            if best.score < SURE_SCORE:
                best = max(best, look(*other), key=lambda pose: pose.score)
        return best

    def _pose(self, crop: Pixels, affine: Affine, hands: Hands) -> Pose:
        network = self._network((crop.shape[1], crop.shape[0]))
        cells = {j: in_picture(xy, inverse(affine)) / STRIDE for j, xy in hands.items()}
        points, scores = _decode(network.run(crop), network.outputs, cells)
        keypoints = np.column_stack([in_picture(points, affine), np.interp(scores, *CONFIDENCE)])
        return Pose(keypoints, affine, clear=keypoints[BUST, 2].sum() >= 0.55 * len(BUST))


def _resting_hands(place: Place) -> Hands:
    """Where the wrists of someone at rest just were."""
    if not place.earlier or not place.at_rest:
        return {}
    joints = place.earlier.keypoints
    return {wrist: joints[wrist, :2] for wrist in WRISTS if joints[wrist, 2] >= CONFIDENCE[1][1]}


def _fitted_window(place: Place, turns: int, crowded: bool) -> tuple[Affine, Size]:
    """The smallest crop that suits the body. Hands matter most when it is at rest."""
    left, top, right, bottom = place.box.tolist()
    width, height = (bottom - top, right - left) if turns else (right - left, bottom - top)
    longer = max(width, height, 1)
    sizes: tuple[Size, ...]
    sizes = SMALL if longer < SMALL_PIXELS or (crowded and not place.at_rest) else USUAL
    headroom = 0.0
    if place.at_rest and longer >= SMALL_PIXELS and height > width and not turns:
        headroom = HEADROOM * longer
        for _, y in _resting_hands(place).values():
            headroom = max(headroom, min(top - y + MARGIN * longer, 2 * HEADROOM * longer))
        if height >= max(DETAILED_PIXELS, 1.5 * width) and not crowded:
            sizes = DETAILED
    width, height = width + 2 * MARGIN * longer, height + 2 * MARGIN * longer + headroom
    fitting = (
        s
        for s in sizes + USUAL
        if min(s[0] / width, s[1] / height) >= 0.95 * max(s) / max(width, height)
    )
    size = next(fitting, SQUARE)
    center = np.array([left + right, top + bottom - headroom]) / 2
    return window(center, max(height, width * size[1] / size[0]), size, turns * pi / 2), size


def _turns_of(pose: Pose | None) -> int:
    if pose is None or pose.next_window is None:
        return 0
    return round(atan2(pose.next_window[1, 0], pose.next_window[0, 0]) / (pi / 2))


def _decode(
    heads: list[NDArray[Any]], details: list[Any], hands: Hands
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The middlemost body, and for each joint the peak nearest to where that body expects it."""

    def real(head: int, values: NDArray[Any]) -> NDArray[np.float32]:
        scale, zero = details[head]["quantization"]
        return np.asarray((values.astype(np.float32) - zero) * np.float32(scale or 1))

    centers, heatmaps, guesses, offsets = heads
    height, width, _ = centers.shape
    rows, columns, nearness = _grid(height, width)
    row, column = divmod(int((expit(real(0, centers[..., 0])) * nearness).argmax()), width)
    y, x = real(2, guesses[row, column]).reshape(-1, 2).T[..., None, None]
    coldness = 1 + np.exp(-real(1, np.ascontiguousarray(heatmaps.transpose(2, 0, 1))).clip(-30))
    distances = np.sqrt(np.square(rows - (y + row)) + np.square(columns - (x + column)))
    peaks = ((distances + NEARNESS) * coldness).reshape(len(JOINTS), -1).argmin(1)
    for wrist, (x, y) in hands.items():
        # A hidden or doubtful hand would leap from one weak peak to another.
        cold = coldness[wrist]
        near = ((np.hypot(rows - y, columns - x) + NEARNESS) * cold).argmin()
        if cold.flat[near] < LOYALTY * cold.flat[peaks[wrist]]:
            peaks[wrist] = near
    for wrist in WRISTS:
        if coldness[wrist].flat[peaks[wrist]] > 1 / FOUND_HEAT:
            peaks[wrist] = _hottest_in_reach(wrist, peaks, coldness)
    peak_rows, peak_columns = np.divmod(peaks, width)
    shifts = real(3, offsets.reshape(-1, len(JOINTS), 2)[peaks, JOINTS])
    points = np.array([peak_columns, peak_rows]).T + shifts[:, ::-1]
    return STRIDE * points, 1 / coldness[JOINTS, peak_rows, peak_columns]


def _hottest_in_reach(wrist: int, peaks: NDArray[Any], coldness: NDArray[Any]) -> int:
    """The body's guess is far off for an arm in an unusual place, which its heatmap still shows."""
    hottest, width = int(coldness[wrist].argmin()), coldness.shape[2]
    shoulder, hip, other, here = (
        divmod(int(cell), width)
        for cell in (peaks[wrist - 4], peaks[wrist + 2], peaks[sum(WRISTS) - wrist], hottest)
    )
    trunk = dist(shoulder, hip)
    fits = dist(here, shoulder) < 1.3 * trunk and dist(here, other) > 0.3 * trunk
    return hottest if fits and coldness[wrist].flat[hottest] < 1 / FOUND_HEAT else int(peaks[wrist])


@cache
def _grid(height: int, width: int) -> tuple[NDArray[np.float32], ...]:
    rows, columns = np.arange(height, dtype=np.float32)[:, None], np.arange(width, dtype=np.float32)
    return rows, columns, 1 / (np.hypot(rows - height / 2, columns - width / 2) + NEARNESS)


def _up_to_heads(content: bytes) -> bytes:
    model = schema.ModelT.InitFromPackedBuf(content, 0)
    graph = model.subgraphs[0]
    computed = [operator.outputs[0] for operator in graph.operators]
    graph.outputs = [
        max(tensor for tensor in computed if head in graph.tensors[tensor].name) for head in HEADS
    ]
    needed, kept = set(graph.outputs), []
    for operator in reversed(graph.operators):
        if needed.intersection(operator.outputs):
            needed.update(operator.inputs)
            kept.append(operator)
    graph.operators, model.signatureDefs = kept[::-1], None
    builder = flatbuffers.Builder(len(content))
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def _of_size(content: bytes, size: Size) -> LiteNetwork:
    """Only the input and each upsampling state a size. The views write into the file's copy."""
    resized = bytearray(content)
    model = schema.Model.GetRootAs(resized)
    graph = model.Subgraphs(0)
    shape = graph.Tensors(graph.Inputs(0)).ShapeAsNumpy()[1:3]
    for operator in map(graph.Operators, range(graph.OperatorsLength())):
        kind = model.OperatorCodes(operator.OpcodeIndex()).DeprecatedBuiltinCode()
        if kind == schema.BuiltinOperator.RESIZE_BILINEAR:
            target = model.Buffers(graph.Tensors(operator.Inputs(1)).Buffer()).DataAsNumpy()
            target.view(np.int32)[:] = target.view(np.int32) * size[::-1] // shape
    shape[:] = size[::-1]
    return LiteNetwork(bytes(resized))
