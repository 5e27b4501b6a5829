"""A timeline as coloured bars, alone or beneath the truth."""

from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.errors import needs_extra
from geovis_edge.plots.figure import literal, new_figure
from geovis_edge.plots.lanes import Lanes, lay_out

with needs_extra("plot"):
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch

MOST_LANES = 30
MOST_IN_LEGEND = 60
LEGEND_COLUMNS = 6
LETTERS_ACROSS = 150
"""How many letters of a bar's text fit across the plot."""
BAR_HEIGHT = 0.9


def plot_timeline(
    timeline: Timeline,
    truth: Timeline | None = None,
    *,
    truth_name: str = "truth",
    objects: bool = True,
    title: str = "",
) -> Figure:
    """Draw a bar for each person, and for each object unless `objects` is false."""
    lanes = lay_out(timeline, truth, MOST_LANES, objects)
    bars: list[tuple[float, str, list[Segment]]] = []
    y = 0.0
    for lane in lanes.shown:
        name = literal(lane.name)
        if truth is not None:
            bars.append((y, f"{name}, {literal(truth_name)}", lane.truth))
            y, name = y + 1, f"{name}, model"
        bars.append((y, name, lane.segments))
        y += 1.4

    legend = list(lanes.colours.items())[:MOST_IN_LEGEND]
    figure = new_figure(12, 1.4 + 0.3 * y + 0.22 * len(legend) / LEGEND_COLUMNS)
    axes = figure.add_subplot()
    for middle, _, segments in bars:
        _draw_bar(axes, middle, segments, lanes)
    clock = lanes.clock
    more = f" ({lanes.left_out} more people and objects are not shown)" if lanes.left_out else ""
    axes.set_xlim(clock.start - clock.origin, clock.end - clock.origin)
    axes.set_ylim(max(y - 0.7, 0.7), -0.7)
    axes.set_yticks([bar[0] for bar in bars], [bar[1] for bar in bars])
    axes.set_xlabel(clock.caption() + more)
    axes.set_title(literal(title, longest=100) or ("" if bars else "No segments"))
    axes.ticklabel_format(axis="x", style="plain", useOffset=False)
    axes.tick_params(left=False)
    axes.spines[["top", "right", "left"]].set_visible(False)
    if legend:
        patches = [Patch(color=colour, label=literal(label, 24)) for label, colour in legend]
        figure.legend(
            handles=patches,
            loc="outside lower center",
            ncols=LEGEND_COLUMNS,
            frameon=False,
            fontsize=9,
        )
    return figure


def _draw_bar(axes: Axes, middle: float, segments: list[Segment], lanes: Lanes) -> None:
    spans = [lanes.clock.span(segment) for segment in segments]
    letter = (lanes.clock.end - lanes.clock.start) / LETTERS_ACROSS
    axes.broken_barh(
        [(start, end - start) for start, end in spans],
        (middle - BAR_HEIGHT / 2, BAR_HEIGHT),
        facecolors=[lanes.colours[segment.label] for segment in segments],
        edgecolors="white",
        # An outline would paint over a thin segment.
        linewidths=[0.6 if end - start > letter else 0 for start, end in spans],
    )
    for segment, (start, end) in zip(segments, spans, strict=True):
        full = segment.label if segment.target is None else f"{segment.label} {segment.target}"
        fitting = [text for text in (full, segment.label) if (len(text) + 1) * letter < end - start]
        if fitting:
            text = literal(fitting[0])
            axes.text((start + end) / 2, middle, text, ha="center", va="center", fontsize=7)
