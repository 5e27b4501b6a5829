import subprocess
import sys

import matplotlib
import pytest

from geovis_edge.data.frame import Frame
from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.errors import InputError
from geovis_edge.plots.attention import plot_attention
from geovis_edge.plots.confusion import plot_confusion
from geovis_edge.plots.figure import new_figure, save_figure
from geovis_edge.plots.losses import plot_losses
from geovis_edge.plots.timeline import plot_timeline


@pytest.mark.parametrize(
    "draw",
    [
        lambda text: plot_timeline(Timeline([Segment("person", text, 0, 1, text)]), title=text),
        lambda text: plot_confusion([text], [[1, 0]]),
        lambda text: plot_losses({text: [1, 0.5]}),
        lambda text: plot_attention(
            Frame(0, boxes=[[1, 1, 5, 5]], object_ids=[text]), "coco17", (16, 9), []
        ),
    ],
)
def test_users_text_is_never_mathtext(draw, tmp_path):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        save_figure(draw(r"_$\oops$"), tmp_path / "plot.SVG")
    assert r"_$\oops$</text>" in (tmp_path / "plot.SVG").read_text()


def test_an_unknown_format_is_refused_and_writes_nothing(tmp_path):
    with pytest.raises(InputError, match=r"plot\.png"):
        save_figure(new_figure(1, 1), tmp_path / "plot.csv")
    assert not list(tmp_path.iterdir())


def test_without_matplotlib_the_terminal_works_and_a_plot_names_its_extra():
    code = (
        "import sys; sys.modules['matplotlib'] = None;"
        "import geovis_edge.cli.terminal; print('terminal'); import geovis_edge.plots.timeline"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout == "terminal\n"
    assert "geovis-edge[plot]" in result.stderr
