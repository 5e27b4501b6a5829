import json
from functools import cache
from itertools import groupby

import numpy as np
import pytest

from geovis_edge.errors import InputError
from geovis_edge.evaluation.metrics import OVERLAPS, align


def test_f1_equals_the_authors_scorer(shared_data):
    cases = [json.loads(line) for line in (shared_data / "f1_cases.jsonl").read_text().splitlines()]
    assert len(cases) == 30
    for case in cases:
        pairs = zip(case["truth"], case["predicted"], strict=True)
        alignments = [align(truth, guess) for truth, guess in pairs if max(truth) >= 0]
        for k in OVERLAPS:
            f1 = np.mean([alignment.f1(k) for alignment in alignments])
            assert f1 == pytest.approx(100 * case["f1"][str(k)], abs=1e-4)


def test_an_overlap_of_exactly_k_counts():
    alignment = align([0, 0, 0, 0], [0, -1, -1, -1])
    assert [alignment.f1(k) for k in OVERLAPS] == [100, 100, 0]


def test_a_true_segment_is_found_once():
    assert align([0] * 5, [0, 0, 1, 0, 0]).f1(10) == 50


def test_unlabelled_frames_are_deleted_before_segments_form():
    assert align([0, 0, -1, -1, 0, 0], [0, 0, 1, 2, 0, 0]).f1(50) == 100


def test_no_prediction_is_wrong_but_adds_no_segment():
    assert align([0, 0, 1, 1], [0, 0, -1, -1]).f1(50) == pytest.approx(200 / 3)
    nothing = align([0, 1], [-1, -1])
    assert (nothing.f1(10), nothing.edit_score()) == (0, 0)


@pytest.mark.parametrize(("truth", "guess"), [([0, 1], [0]), ([-1], [0]), ([], [])])
def test_sequences_that_cannot_be_scored_are_refused(truth, guess):
    with pytest.raises(InputError):
        align(truth, guess)


def segments(labels):
    runs = groupby(range(len(labels)), key=labels.__getitem__)
    return [(label, set(frames)) for label, frames in runs if label >= 0]


@cache
def levenshtein(a, b):
    if not a or not b:
        return len(a) + len(b)
    swap = levenshtein(a[1:], b[1:]) + (a[0] != b[0])
    return min(swap, levenshtein(a[1:], b) + 1, levenshtein(a, b[1:]) + 1)


def test_metrics_equal_their_plain_definitions_on_random_sequences():
    random = np.random.default_rng(0)
    for _ in range(300):
        truth = np.repeat(random.integers(0, 3, 30), random.integers(1, 7, 30))[:30]
        guess = np.repeat(random.integers(-1, 3, 30), random.integers(1, 7, 30))[:30]
        true, guessed = segments(truth), segments(guess)
        overlaps = [[(a == b) * len(f & g) / len(f | g) for a, f in true] for b, g in guessed]
        alignment = align(truth, guess)
        for k in OVERLAPS:
            found = {row.index(max(row)) for row in overlaps if max(row) >= k / 100}
            assert alignment.f1(k) == pytest.approx(200 * len(found) / (len(true) + len(guessed)))
        distance = levenshtein(*(tuple(label for label, _ in s) for s in (true, guessed)))
        longest = max(len(true), len(guessed))
        assert alignment.edit_score() == pytest.approx(100 - 100 * distance / longest)
