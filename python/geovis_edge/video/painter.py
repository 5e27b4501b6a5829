"""Draws one frame's skeletons, boxes, zones and labels on a picture."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFont

from geovis_edge._engine import TIME_TOLERANCE
from geovis_edge.data.bones import bones
from geovis_edge.data.frame import Frame, Id, Ids
from geovis_edge.data.timeline import Entity, Segment, Timeline
from geovis_edge.data.tracks import Tracks
from geovis_edge.data.zone import Zone
from geovis_edge.plots.colours import label_colours
from geovis_edge.tracking.boxes import Boxes, centers
from geovis_edge.tracking.tracker import visible_joints

UNLABELLED, ZONE, INK = "#5ee6f2", "#ffd54a", "#101418"
MAX_TAG_LETTERS = 60


class Painter:
    """Paints pictures of `size`, which need not be the size of the tracks."""

    def __init__(
        self, tracks: Tracks, timeline: Timeline, zones: Sequence[Zone], size: tuple[int, int]
    ) -> None:
        self._scale = np.divide(size, tracks.size)
        self._far = 4 * max(size)
        self._bones = bones(tracks.skeleton)
        self._hands = np.array([j.endswith(("wrist", "hand")) for j in tracks.skeleton.joints])
        self._segments = timeline.by_entity()
        self._colours = label_colours(
            *([s.label for s in timeline if s.entity == kind] for kind in ("person", "object"))
        )
        self._zones = {zone.name: np.multiply(zone.box, size * 2) for zone in zones}
        self._stroke = max(1, round(max(size) / 400))
        self._font_size = max(11, round(max(size) / 55))

    def paint(self, picture: Image.Image, frame: Frame) -> None:
        draw = ImageDraw.Draw(picture)
        people = [
            (self._segment("person", i, frame.time), i, joints)
            for i, joints in _rows(frame.person_ids, frame.keypoints)
        ]
        targets = {str(s.target) for s, _, _ in people if s and s.target is not None}
        places = dict(self._zones)
        tags = []
        for name, box in self._zones.items():
            draw.rectangle(box.tolist(), outline=ZONE, width=self._stroke)
            tags.append((name, box[:2], ZONE))

        objects = [row for row in _rows(frame.object_ids, frame.boxes) if np.isfinite(row[1]).all()]
        for object_id, corners in objects:
            box = places[str(object_id)] = np.sort(self._placed(corners.reshape(2, 2)), 0).ravel()
            segment = self._segment("object", object_id, frame.time)
            colour, in_use = self._colour(segment), str(object_id) in targets
            draw.rectangle(box.tolist(), outline=colour, width=self._stroke if in_use else 1)
            if in_use or len(objects) <= 8:  # tags would cover a full shelf
                tags.append((_caption(object_id, segment), box[:2], colour))

        for segment, person_id, joints in people:
            seen, points = visible_joints(joints), self._placed(joints[:, :2])
            if not seen.any():
                continue
            colour = self._colour(segment)
            self._draw_body(draw, points, seen, colour)
            if segment and segment.target is not None and str(segment.target) in places:
                self._draw_link(draw, points, seen, places[str(segment.target)])
            corner = points[seen].min(0) - (0, self._font_size)
            tags.append((_caption(f"person {person_id}", segment), corner, colour))

        for text, corner, colour in tags:
            tag = _tag(text[:MAX_TAG_LETTERS], colour, self._font_size)
            x, y = np.minimum(corner - (0, tag.height), np.subtract(picture.size, tag.size)).clip(0)
            picture.paste(tag, (int(x), int(y)))

    def _draw_body(
        self,
        draw: ImageDraw.ImageDraw,
        points: NDArray[np.float64],
        seen: NDArray[np.bool_],
        colour: str,
    ) -> None:
        for first, second in self._bones:
            if seen[first] and seen[second]:
                draw.line([*points[first], *points[second]], colour, self._stroke + 1)
        for point in points[seen]:
            draw.ellipse([*(point - self._stroke), *(point + self._stroke)], "white")

    def _draw_link(
        self,
        draw: ImageDraw.ImageDraw,
        points: NDArray[np.float64],
        seen: NDArray[np.bool_],
        target: Boxes,
    ) -> None:
        """From the nearest hand, or from the nearest joint when no hand is visible."""
        hands, end = seen & self._hands, centers(target)
        starts = points[hands if hands.any() else seen]
        start = starts[np.linalg.norm(starts - end, axis=1).argmin()]
        draw.line([*start, *end], INK, self._stroke + 2)
        draw.line([*start, *end], "white", self._stroke)

    def _placed(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray((points * self._scale).clip(-self._far, self._far))

    def _segment(self, entity: Entity, entity_id: Id, time: float) -> Segment | None:
        segments = self._segments.get((entity, str(entity_id)), [])
        index = bisect_right(segments, time + TIME_TOLERANCE, key=lambda segment: segment.start)
        segment = segments[index - 1] if index else None
        return segment if segment and (segment.end is None or time < segment.end) else None

    def _colour(self, segment: Segment | None) -> str:
        return self._colours[segment.label] if segment else UNLABELLED


def _rows(ids: Ids | None, values: ArrayLike | None) -> list[tuple[Id, NDArray[np.float64]]]:
    if ids is None:
        return []
    rows = zip(ids, np.asarray(values, np.float64), strict=True)
    return [(each, row) for each, row in rows if each is not None and each != -1]


def _caption(name: Id, segment: Segment | None) -> str:
    return f"{name}: {segment.label}" if segment else str(name)


@lru_cache(maxsize=256)
def _tag(text: str, colour: str, font_size: int) -> Image.Image:
    font = ImageFont.load_default(font_size)
    text = " ".join(text.split())
    tag = Image.new("RGB", (int(font.getlength(text)) + 6, round(1.3 * font_size)), colour)
    ImageDraw.Draw(tag).text((3, 0), text, INK, font)
    return tag
