"""Files that version 0.1.0 wrote, from made data. Every later one opens them, so never edit them.

Beside each model lies the timeline that 0.1.0 gave with it for the dataset's first clip.
tests/serve/test_store.py opens the event database.
"""

from pathlib import Path

import numpy as np
import pytest
from tests.runtime.playback import spans

import geovis_edge as gv
from geovis_edge.training import load_model

FILES = Path(__file__).with_name("0.1.0")
RUNNERS = {
    "cpu": lambda path: gv.Recognizer(path, "cpu"),
    "onnxruntime": lambda path: gv.Recognizer(path, "onnxruntime"),
    "pytorch": lambda path: load_model(path).recognizer(),
}


@pytest.fixture(scope="module")
def dataset():
    return gv.read_dataset(FILES / "dataset")


@pytest.mark.parametrize("runner", RUNNERS)
@pytest.mark.parametrize("preset", ["geovis", "geovis-offline", "scene"])
def test_a_model_gives_the_timeline_that_it_gave(dataset, preset, runner, tmp_path):
    clip, recognizer = dataset.clips[0], RUNNERS[runner](FILES / f"{preset}.onnx")
    gv.write_timeline(recognizer.recognize(clip.tracks, clip.zones), tmp_path / "now.csv")
    now, then = map(gv.read_timeline, (tmp_path / "now.csv", FILES / f"{preset}.csv"))
    assert spans(now) == spans(then)
    assert [s.confidence for s in now] == pytest.approx([s.confidence for s in then], abs=1e-3)


@pytest.mark.parametrize("preset", ["geovis", "scene"])
def test_a_model_can_be_fine_tuned(dataset, preset):
    tuned = gv.train(dataset, start_from=FILES / f"{preset}.onnx", settings={"epochs": 1})
    assert tuned.card.settings["network"]["gru"] == 8


def test_a_dataset_keeps_its_groups_zones_and_folds(dataset):
    zone = gv.Zone("Kiste A", (0.7, 0.3, 0.8, 0.4))
    assert [(c.name, c.group, c.zones) for c in dataset.clips] == [
        ("clip7", "anna", [zone]),
        ("clip8", "ben", []),
    ]
    assert [(split.name, split.test) for split in dataset.splits] == [
        ("anna", {"clip7"}),
        ("ben", {"clip8"}),
    ]


def test_tracks_keep_every_field():
    tracks = gv.read_tracks(FILES / "tracks.jsonl")
    full, empty = tracks
    assert (tracks.skeleton.joints, tracks.size) == (("neck", "left_hand"), (640, 480))
    assert (full.time, empty.time, empty.person_ids) == (1798887842.125, 1798887842.25, [])
    assert (full.person_ids, full.object_ids, full.object_names) == ([2**60], ["7"], ["Tür"])
    np.testing.assert_equal(full.keypoints, [[[523.5, 113, 0.75], [np.nan, np.nan, 0]]])
    np.testing.assert_equal(full.boxes, [[351, 332, 415, 392]])
    np.testing.assert_equal(full.person_appearance, [np.arange(17) / 4])
    np.testing.assert_equal(full.object_appearance, np.float32([np.arange(17) / 3]))


@pytest.mark.parametrize(
    ("name", "id", "confidence"), [("timeline.csv", "7", 0.75), ("timeline.eaf", 7, None)]
)
def test_a_timeline_keeps_its_guarded_names(name, id, confidence):
    assert list(gv.read_timeline(FILES / name)) == [
        gv.Segment("person", 2**60, 1.25, 2.5, "=öffnen", id, confidence),
        gv.Segment("object", id, 1.25, 2.5, "mar1"),
    ]
