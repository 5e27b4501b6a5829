import pytest
from tests.evaluation.clips import spell

import geovis_edge as gv


def cycles(letters, steps="abc"):
    found = gv.summarize(gv.Timeline(spell(letters)), steps=list(steps)).cycles
    return [
        (letters[int(c.start) : int(c.end)], *map("".join, (c.skipped, c.out_of_order, c.repeated)))
        for c in found
    ]


@pytest.mark.parametrize(
    "expected",
    [
        [("a.axbbc", "", "", ""), ("abc", "", "", "")],
        [("ac", "b", "", ""), ("abc", "", "", ""), ("bc", "a", "", ""), ("ab", "c", "", "")],
        [("abc", "", "", ""), ("acb", "", "c", ""), ("abc", "", "", "")],
        [("abc", "", "", ""), ("abcb", "", "", "b"), ("abc", "", "", "")],
        [("ab", "c", "", ""), ("abc", "", "", "")],
    ],
    ids=["pauses", "skipped", "out of order", "repeated", "given up"],
)
def test_cycles_and_their_departures(expected):
    assert cycles(".".join(cycle[0] for cycle in expected)) == expected


def test_a_step_may_be_due_twice():
    assert cycles("ab.b.ab", "abb") == [("ab.b", "", "", ""), ("ab", "b", "", "")]


def test_a_misspelt_step_is_refused():
    with pytest.raises(gv.InputError, match=r'step "z".*a, b'):
        cycles("ab", "az")
