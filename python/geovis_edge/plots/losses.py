"""Curves of a training run."""

from collections.abc import Mapping, Sequence

import numpy as np

from geovis_edge.errors import InputError, needs_extra
from geovis_edge.plots.figure import literal, new_figure

with needs_extra("plot"):
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

COLUMNS = 3


def plot_losses(curves: Mapping[str, Sequence[float]], *, title: str = "") -> Figure:
    """Draw each named list of values, one for each epoch; NaN skips an epoch.

    Each curve has its own scale, so losses and scores can stand side by side.
    """
    if not curves:
        raise InputError("expected at least one curve to draw, but got none.")
    columns = min(len(curves), COLUMNS)
    rows = -(-len(curves) // columns)
    epochs = max(map(len, curves.values()))
    figure = new_figure(1 + 3.6 * columns, 0.5 + 2.7 * rows)
    for place, (name, values) in enumerate(curves.items(), 1):
        axes = figure.add_subplot(rows, columns, place)
        curve = np.asarray(values, np.float64)
        measured = np.flatnonzero(np.isfinite(curve))
        axes.plot(measured + 1, curve[measured], marker="." if len(measured) < 40 else "")
        axes.set(title=literal(name), xlabel="epoch", xlim=(0, epochs + 1))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    if title:
        figure.suptitle(literal(title, 60))
    return figure
