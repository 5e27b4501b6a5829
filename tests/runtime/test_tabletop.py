import numpy as np
import pytest

import geovis_edge as gv
from geovis_edge.simulation.tabletop import tabletop_demo


@pytest.mark.parametrize("label", ["idle", "reaching", "moving", "placing"])
def test_someone_who_keeps_still_is_idle_in_any_pose(label):
    demo, rng = tabletop_demo(), np.random.default_rng(0)
    row = next(s for s in demo.labels if s.label == label)
    held = next(frame for frame in demo.tracks if frame.time >= (row.start + row.end) / 2)
    joints = np.asarray(held.keypoints)[..., :2]
    frames = [
        gv.Frame(
            n / 10, joints + rng.normal(0, 1.5, joints.shape), [1], held.boxes, held.object_ids
        )
        for n in range(600)
    ]
    tracks = gv.Tracks.from_frames(frames, demo.tracks.skeleton, demo.tracks.size)
    said = gv.Recognizer("tabletop").recognize(tracks)
    assert {s.label for s in said if s.entity == "person" and s.end > 3} == {"idle"}
