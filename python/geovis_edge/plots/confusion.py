"""Which labels are taken for which."""

from collections.abc import Sequence

import numpy as np

from geovis_edge.errors import InputError, needs_extra
from geovis_edge.plots.figure import literal, new_figure

with needs_extra("plot"):
    from matplotlib.figure import Figure

MOST_NUMBERED = 30
"""With more classes than this, the cells are too small for numbers."""


def plot_confusion(
    labels: Sequence[str], frames: Sequence[Sequence[int]], *, title: str = "", unit: str = "frames"
) -> Figure:
    """Draw each true label's frames (a row) as percentages by predicted label.

    A row's last entry counts frames without a prediction, as in a report's `confusion`.
    """
    count = len(labels)
    if not count or len(frames) != count or any(len(row) != count + 1 for row in frames):
        raise InputError(
            f"expected a row for each of {count} labels, each with a last entry for no prediction."
        )
    counts = np.array(frames)
    totals = counts.sum(axis=1)
    shares = 100 * counts / np.maximum(totals, 1)[:, None]
    names = [literal(label, 28) for label in labels]

    side = min(3.5 + 0.36 * count, 16)
    font = min(10, 700 / count)
    figure = new_figure(side + 1.5, side)
    axes = figure.add_subplot()
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=100, aspect="auto")
    columns = [*names, "(no prediction)"]
    axes.set_xticks(
        range(count + 1), columns, rotation=45, ha="right", rotation_mode="anchor", fontsize=font
    )
    rows = [f"{name} ({total:,})" for name, total in zip(names, totals, strict=True)]
    axes.set_yticks(range(count), rows, fontsize=font)
    axes.set(xlabel="predicted", ylabel=f"true ({unit})", title=literal(title, 60))
    figure.colorbar(image, label=f"% of the true label's {unit}", shrink=0.8)
    if count <= MOST_NUMBERED:
        for row, column in np.argwhere(shares >= 0.5):
            share = shares[row, column]
            colour = "white" if share > 55 else "black"
            axes.text(column, row, f"{share:.0f}", ha="center", va="center", color=colour, size=8)
    return figure
