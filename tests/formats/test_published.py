"""The published datasets, in made files of their authors' layouts."""

import numpy as np
import pytest

from geovis_edge.data.timeline import Segment
from geovis_edge.errors import InputError
from geovis_edge.formats.dataset import read_dataset, write_dataset
from geovis_edge.formats.published import read_published_dataset

CLASSES = [0, 0, 0, 1, 1, -1]
BOXES = np.tile([[10.0, 20, 30, 40], [0, 0, 0, 0]], (6, 1, 1))


def converted(folder):
    write_dataset(read_published_dataset(folder), folder.with_name("ours"))
    return read_dataset(folder.with_name("ours"))


def groups_of_folds(dataset):
    return {fold.name: (fold.train.groups, fold.test.groups) for fold in dataset.folds()}


def save_zarr(folder, videos, people, poses, joints, boxes):
    zarr = pytest.importorskip("zarr")
    arrays = {(boxes, "objects"): BOXES, ("faster_rcnn", "objects"): np.full((6, 2, 32), 9.0)}
    for index, person in enumerate(people, 1):
        arrays[poses, person] = np.full((6, joints, 2), 100.0 * index)
        arrays["faster_rcnn", person] = np.full((6, 32), index / 3, np.float32)
    for (store, key), array in arrays.items():
        root = zarr.open_group(str(folder / f"{store}.zarr"), mode="a", zarr_format=2)
        for video in videos:
            root.require_group(video)[key] = array


def test_mphoi_72_trains_on_no_clip_with_either_test_person(saved, tmp_path):
    videos = [f"Subject{pair}-task_1_cheering-take_0" for pair in (12, 14, 23, 25, 45)]
    people = ("Human1", "Human2")
    saved(
        "m/mphoi_72_ground_truth_labels.json", {v: dict.fromkeys(people, CLASSES) for v in videos}
    )
    saved("m/mphoi_action_id_to_action_name.json", {"0": "sit", "1": "lift"})
    features = tmp_path / "m" / "mphoi_72_derived_features"
    save_zarr(features, videos, people, "human_pose", 32, "object_bounding_boxes")
    dataset = converted(tmp_path / "m")
    assert groups_of_folds(dataset) == {
        "Subject45": (["Subject12", "Subject23"], ["Subject45"]),
        "Subject25": (["Subject14"], ["Subject25"]),
        "Subject14": (["Subject23", "Subject25"], ["Subject14"]),
    }
    clip = dataset.clips[0]
    assert [(s.start, s.end, s.label) for s in clip.labels if s.id == "Human2"] == [
        (0, 0.1, "sit"),
        (0.1, 0.166667, "lift"),
    ]
    frame = list(clip.tracks)[3]
    assert (clip.tracks.size, frame.time, frame.person_ids) == ((3840, 2160), 0.1, list(people))
    assert clip.tracks.skeleton.joints.index("right_wrist") == 14
    assert frame.keypoints[:, 0].tolist() == [[100, 100, 1], [200, 200, 1]]
    assert (frame.object_ids, frame.boxes.tolist()) == (["object1"], [[10, 20, 30, 40]])
    assert frame.person_appearance[1, 0] == np.float32(2 / 3)
    assert frame.object_appearance.tolist() == [[9] * 32]


def test_bimanual_hands_are_people_at_the_rate_of_their_video(saved, tmp_path):
    rates = {"subject_1-task_1_k_cooking-take_0": 15, "subject_2-task_1_k_cooking-take_0": 30}
    hands = ("left_hand", "right_hand")
    saved("b/bimacs_ground_truth_labels.json", {v: dict.fromkeys(hands, CLASSES) for v in rates})
    save_zarr(
        tmp_path / "b/bimacs_derived_features", rates, hands, "hands_pose", 21, "bounding_boxes"
    )
    with pytest.raises(InputError, match="video_id_to_video_fps"):
        converted(tmp_path / "b")
    saved("b/bimacs_video_id_to_video_fps.json", rates)
    dataset = converted(tmp_path / "b")
    assert [clip.labels[0] for clip in dataset.clips] == [
        Segment("person", "left_hand", 0, end, "0") for end in (0.2, 0.1)
    ]
    assert [list(clip.tracks)[3].time for clip in dataset.clips] == [0.2, 0.1]
    assert dataset.clips[0].tracks.skeleton.joints[4::4] == tuple(
        f"{finger}_tip" for finger in ("thumb", "index", "middle", "ring", "pinky")
    )
    assert groups_of_folds(dataset)["subject_1"] == (["subject_2"], ["subject_1"])


def test_mphoi_120_and_a_wrong_shape_that_leaves_no_output(saved, tmp_path):
    videos = [f"Subject{three}-task_1_signing-take_0" for three in (123, 234, 456, 567)]
    people = ("Human1", "Human2", "Human3")
    saved(
        "m/mphoi120_ground_truth_labels.json", {v: dict.fromkeys(people, CLASSES) for v in videos}
    )
    features = tmp_path / "m" / "mphoi120_derived_features"
    for video in videos:
        for name, array in {
            "human_joints": np.ones((6, 3, 32, 2)),
            "object_keypoints/bbox_corner": BOXES.reshape(6, 2, 2, 2),
            "visual_features/humans": np.ones((6, 3, 20)),
            "visual_features/objects": np.ones((6, 1, 20)),
        }.items():
            (features / name).mkdir(parents=True, exist_ok=True)
            if name.endswith("objects"):
                np.savez(features / name / video, visual_feature=array)
            else:
                np.save(features / name / video, array)
    np.save(features / "human_joints" / videos[3], np.ones((6, 3, 17, 2)))
    with pytest.raises(InputError, match=r"joints of Subject567.* need shape \(6, 3, 32, 2\)"):
        converted(tmp_path / "m")
    assert [path.name for path in tmp_path.iterdir()] == ["m"]
    np.save(features / "human_joints" / videos[3], np.ones((6, 3, 32, 2)))
    dataset = converted(tmp_path / "m")
    assert groups_of_folds(dataset)["Subject123"] == (["Subject456", "Subject567"], ["Subject123"])
    assert groups_of_folds(dataset)["Subject234"] == (["Subject567"], ["Subject234"])
    frame = next(iter(dataset.clips[0].tracks))
    assert (frame.person_ids, frame.boxes.tolist()) == (list(people), [[10, 20, 30, 40]])
    assert frame.object_appearance.shape == (1, 20)


def test_cad_120_is_projected_into_the_picture(saved, tmp_path):
    joints = "".join(f"{'0,' * 10 * (j < 11)}{100 * j},500,2000,{int(j != 1)}," for j in range(15))
    for subject in (1, 3):
        folder = f"cad/Subject{subject}_annotations/stacking_objects"
        saved(
            f"{folder}/activityLabel.txt", f"0510,stacking_objects,person{subject},1:box,2:box,\n"
        )
        rows = "0510,1,4,null,stationary,stationary\n0510,4,6,reaching,stationary,reachable\n"
        saved(f"{folder}/labeling.txt", rows)
        saved(f"{folder}/0510.txt", "".join(f"{frame},{joints}\n" for frame in range(1, 7)) + "END")
        saved(f"{folder}/0510_obj1.txt", "1,1,0,0,0,0,0,0,0,0,0,0\n2,1,5,6,7,8,1,0,0,0,1,0\n")
        saved(f"{folder}/0510_obj2.txt", "1,2,1,2,3,4,1,0,0,0,1,0\n")
    dataset = converted(tmp_path / "cad")
    clip = dataset.clips[0]
    assert (clip.name, list(groups_of_folds(dataset))) == (
        "subject1-stacking_objects-0510",
        ["subject1", "subject3"],
    )
    assert clip.labels[:2] == [
        Segment("person", 1, 0, 0.1, "idle"),
        Segment("person", 1, 0.1, 0.2, "reaching", "box2"),
    ]
    assert clip.labels[-1] == Segment("object", "box2", 0.1, 0.2, "reachable")
    frames = list(clip.tracks)
    assert [frame.object_ids for frame in frames[:3]] == [["box2"], ["box1"], []]
    # With the Kinect's focal length of 576 px, 100 mm at 2 m are 28.8 px.
    expected = [[320 + 28.8 * j, 240 - 5 * 28.8, j != 1] for j in range(15)]
    np.testing.assert_allclose(frames[0].keypoints[0], expected, atol=0.3)


def test_another_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="MPHOI-72"):
        read_published_dataset(tmp_path)
