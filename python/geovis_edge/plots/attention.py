"""Who attends to what in one frame."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from geovis_edge.data.bones import bones
from geovis_edge.data.chunk import Chunk
from geovis_edge.data.frame import Frame, Id
from geovis_edge.data.skeleton import Skeleton, SkeletonLike
from geovis_edge.data.timeline import Entity
from geovis_edge.data.zone import Zone
from geovis_edge.errors import needs_extra
from geovis_edge.plots.figure import literal, new_figure
from geovis_edge.tracking.tracker import visible_joints

with needs_extra("plot"):
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.patches import FancyArrowPatch, Rectangle

Link = tuple[Entity, Id, Entity, Id, float]
"""The receiver (who attends), the sender (to what), and a weight from 0 to 1."""

BEND = 0.2
COLOURS = {"person": "#1f6fb2", "object": "#d9730d"}

_Point = NDArray[np.floating]


def plot_attention(
    frame: Frame,
    skeleton: SkeletonLike,
    size: tuple[int, int],
    links: Iterable[Link],
    *,
    zones: Sequence[Zone] = (),
    least_weight: float = 0.05,
) -> Figure:
    """Draw the frame, with an arrow from each receiver to what it attends to.

    A zone is an object with the zone's name as its id.
    """
    layout = Skeleton.of(skeleton)
    chunk = Chunk.from_frames([frame], layout)
    width, height = size
    longest = max(size)
    figure = new_figure(1 + 8 * width / longest, 1 + 8 * height / longest)
    axes = figure.add_subplot(aspect="equal")
    axes.add_patch(Rectangle((0, 0), width, height, color="#f4f4f4", zorder=0))

    centres: dict[tuple[Entity, str], _Point] = {}
    for person, joints in zip(chunk.people.ids, chunk.people.values, strict=True):
        seen = visible_joints(joints)
        points = np.where(seen[:, None], joints[:, :2], np.nan)
        if seen.any():
            centres["person", str(person)] = _draw_person(axes, person, points, layout)
    boxes = list(zip(chunk.objects.ids, chunk.objects.values, strict=True))
    boxes += [(zone.name, np.multiply(zone.box, (*size, *size))) for zone in zones]
    for name, box in boxes:
        if np.isfinite(box).all():
            centres["object", str(name)] = _draw_box(axes, name, box)

    hidden = 0
    for entity, receiver, sender_entity, sender, weight in links:
        ends = (entity, str(receiver)), (sender_entity, str(sender))
        if not weight >= least_weight or ends[0] == ends[1]:
            continue
        if ends[0] in centres and ends[1] in centres:
            _draw_link(axes, centres[ends[0]], centres[ends[1]], weight, COLOURS[entity])
        else:
            hidden += 1

    axes.margins(0.01)
    axes.autoscale_view()
    axes.invert_yaxis()
    axes.set_title(f"Who attends to what at {frame.time:.2f} s")
    axes.set_xlabel(f"links to something out of sight, not drawn: {hidden}" if hidden else "")
    axes.spines[:].set_visible(False)
    return figure


def _draw_person(axes: Axes, person: Id | None, points: _Point, skeleton: Skeleton) -> _Point:
    for bone in bones(skeleton):
        axes.plot(*points[list(bone)].T, color="#555555", linewidth=1.5)
    axes.plot(*points.T, "o", color=COLOURS["person"], markersize=4)
    centre: _Point = np.nanmean(points, axis=0)
    _name(axes, f"person {person}", centre[0], float(np.nanmin(points[:, 1])), COLOURS["person"])
    return centre


def _draw_box(axes: Axes, name: Id | None, box: _Point) -> _Point:
    left, top, right, bottom = box.tolist()
    colour = COLOURS["object"]
    axes.add_patch(Rectangle((left, top), right - left, bottom - top, fill=False, color=colour))
    _name(axes, name, (left + right) / 2, top, colour)
    return np.array([(left + right) / 2, (top + bottom) / 2])


def _name(axes: Axes, name: object, x: float, y: float, colour: str) -> None:
    axes.annotate(
        literal(name), (x, y), (0, 5), textcoords="offset points", ha="center", color=colour
    )


def _draw_link(axes: Axes, start: _Point, end: _Point, weight: float, colour: str) -> None:
    # The bend keeps the two directions between a pair apart.
    arrow = FancyArrowPatch(
        (start[0], start[1]),
        (end[0], end[1]),
        connectionstyle=f"arc3,rad={BEND}",
        arrowstyle="-|>",
        mutation_scale=16,
        linewidth=0.5 + 4 * weight,
        color=colour,
        alpha=min(0.35 + 0.6 * weight, 1),
        shrinkA=6,
        shrinkB=6,
        zorder=3,
    )
    axes.add_artist(arrow)
    dx, dy = end - start
    x, y = (start + end) / 2 + BEND / 2 * np.array([-dy, dx])
    tag = {"facecolor": "white", "edgecolor": colour, "boxstyle": "round,pad=0.2"}
    axes.text(x, y, f"{weight:.2f}", ha="center", va="center", size=8, bbox=tag, zorder=4)
