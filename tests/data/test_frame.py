"""The adapters, on stand-ins with the attributes of Ultralytics' and supervision's classes."""

from types import SimpleNamespace as Fields

import numpy as np
import pytest

from geovis_edge.data.frame import Frame
from geovis_edge.errors import InputError

NAMES = {0: "person", 41: "cup"}
BOXES = np.array([[0, 0, 50, 100], [60, 40, 70, 50], [100, 0, 150, 100]], np.float32)
JOINTS = np.array([[[110, 10], [140, 90]], [[10, 10], [40, 90]], [[300, 10], [0, 0]]], np.float32)


class OnGpu:
    def __init__(self, values):
        self.cpu = lambda: np.asarray(values, np.float32)


def results(boxes, ids, classes, keypoints=None):
    return Fields(
        boxes=Fields(xyxy=OnGpu(boxes), id=ids and OnGpu(ids), cls=OnGpu(classes)),
        keypoints=None if keypoints is None else Fields(data=OnGpu(keypoints)),
        names=NAMES,
    )


def test_ultralytics_poses_give_people_and_detections_give_objects():
    poses = results(BOXES[::2], [4, 5], [0, 0], JOINTS[:2])
    frame = Frame.from_ultralytics([poses], results(BOXES, [1, 2, 3], [0, 41, 0]), time=1.5)
    assert (frame.time, frame.person_ids, frame.object_ids) == (1.5, [4, 5], [2])
    assert np.array_equal(frame.keypoints, JOINTS[:2])
    assert (frame.boxes.tolist(), frame.object_names) == ([[60, 40, 70, 50]], ["cup"])


def test_ultralytics_results_may_be_untracked_or_empty():
    assert (
        Frame.from_ultralytics(results(BOXES, None, [0] * 3, JOINTS), time=0).person_ids
        == [None] * 3
    )
    nobody = results(np.empty((0, 4)), None, [], np.empty((1, 0, 51)))
    assert Frame.from_ultralytics(nobody, time=0).keypoints is None
    with pytest.raises(InputError, match="one picture"):
        Frame.from_ultralytics([nobody, nobody], time=0)


def detections(**data):
    return Fields(
        xyxy=BOXES, tracker_id=np.array([7, 8, 9]), class_id=np.array([0, 41, 0]), data=data
    )


def test_supervision_skeletons_take_the_id_of_the_box_around_them():
    keypoints = Fields(xy=JOINTS, confidence=np.full((3, 2), 0.5))
    named = detections(class_name=np.array(["person", "cup", "Person"]))
    frame = Frame.from_supervision(named, keypoints, time=0)
    assert (frame.person_ids, frame.object_ids, frame.object_names) == ([9, 7, None], [8], ["cup"])
    assert frame.keypoints[0].tolist() == [[110, 10, 0.5], [140, 90, 0.5]]
    assert Frame.from_supervision(keypoints, time=0).person_ids == [None] * 3


def test_supervision_classes_without_names_are_not_guessed():
    with pytest.raises(InputError, match="people cannot be told from objects"):
        Frame.from_supervision(detections(), time=0)
    assert Frame.from_supervision(detections(), time=0, names=NAMES).object_ids == [8]


def test_supervision_keypoints_need_no_scores_and_hidden_ones_are_missing():
    keypoints = Fields(xy=JOINTS[:1], keypoint_confidence=None, visible=np.array([[True, False]]))
    frame = Frame.from_supervision(keypoints, time=0, person_ids=[1])
    np.testing.assert_equal(frame.keypoints, [[[110, 10], [np.nan, np.nan]]])
