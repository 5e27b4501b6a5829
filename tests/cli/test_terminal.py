import io

from rich.cells import cell_len
from rich.console import Console
from tests.evaluation.clips import spell

from geovis_edge.cli.terminal import print_timeline
from geovis_edge.data.timeline import Segment, Timeline


def shown(segments, truth=None, width=80, **console):
    out = io.StringIO()
    console = {"force_terminal": False, "color_system": None} | console
    print_timeline(
        Timeline(segments),
        truth and Timeline(truth),
        truth_name="script",
        console=Console(file=out, width=width, **console),
    )
    return out.getvalue()


def test_a_pipe_gets_a_plain_table_and_lettered_bars_of_people():
    segments = [Segment("person", 1, 0, 1, "a", "cup", 0.9), *spell("..bb"), *spell("x", "object")]
    assert shown(segments, spell("aabb"), width=37).splitlines() == [
        "person  start   end  label  target  confidence",
        "1        0.00  1.00  a      cup           0.90",
        "1        2.00  3.00  b                       -",
        "1        3.00  4.00  b                       -",
        "",
        "person 1 script  aaaaaaaaaabbbbbbbbbb",
        "person 1 model   aaaaa.....bbbbbbbbbb",
        "                 0.0 s          4.0 s",
        "a=a  b=b",
    ]


def test_a_colour_terminal_gets_named_bars():
    segments = [Segment("person", 1, 0, 1, "pouring")]
    text = shown(segments, force_terminal=True, color_system="truecolor", no_color=False)
    assert "48;2;107;174;214mpouring   " in text


def test_users_text_is_neither_markup_nor_a_control_code():
    text = shown([Segment("person", "[/x]", 0, 1, "[red]:smile:\x1b[2J", "a\nb")])
    assert text.count("[red]:smile:\\x1b[2J") == text.count("[/x]") == 2
    assert "a\\nb" in text
    assert "\x1b" not in text


def test_wide_letters_keep_columns_aligned():
    segments = [Segment("person", 1, i, i + 1, label, "x") for i, label in enumerate(["取る", "a"])]
    first, second = shown(segments).splitlines()[1:3]
    assert cell_len(first) == cell_len(second)


def test_labels_with_one_initial_get_different_letters():
    segments = [Segment("person", 1, 0, 1, label) for label in ("pick", "place", "pour")]
    assert "p=pick  P=place  o=pour" in shown(segments)


def test_unix_times_count_from_a_named_moment():
    text = shown(spell("a", origin=1_700_000_000.25))
    assert "seconds from 2023-11-14 22:13:20 UTC" in text
    assert "0.25  1.25" in text


def test_a_long_timeline_is_cut_on_a_terminal_and_whole_in_a_pipe():
    segments = [Segment("person", i % 50, i, i + 1, "walking") for i in range(3000)]
    on_terminal = shown(segments, force_terminal=True)
    assert len(on_terminal.splitlines()) < 80
    assert "2,940 more" in on_terminal
    assert "38 more" in on_terminal
    assert shown(segments).count("  walking\n") == 3000


def test_empty_and_open_timelines():
    assert shown([]) == "No person was labelled.\n"
    assert "3.00  open" in shown([Segment("person", 1, 3, None, "a")])
