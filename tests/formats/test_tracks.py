"""Other tools' tracks, in made files whose right values are known."""

import numpy as np
import pytest

from geovis_edge.data.skeleton import LAYOUTS
from geovis_edge.errors import InputError
from geovis_edge.formats.tracks import read_tracks

VIDEO = {"fps": 10, "size": (200, 100)}


def body(x, count=17):
    return [[x + joint % 3, 10.0 + joint, 0.75] for joint in range(count)]


def flat(x, count=17):
    return np.ravel(body(x, count)).tolist()


def alphapose(*rows, count=17):
    return [{"image_id": image, "keypoints": flat(x, count), "idx": idx} for image, x, idx in rows]


def people(tracks):
    """For each frame: its time, and the x of each id's first joint."""
    return [(f.time, dict(zip(f.person_ids, f.keypoints[:, 0, 0], strict=True))) for f in tracks]


def objects(tracks):
    return [
        (f.time, dict(zip(f.object_ids, f.boxes.round(3).tolist(), strict=True))) for f in tracks
    ]


def test_openpose_people_keep_their_ids_when_their_order_changes(saved, tmp_path):
    for number, places in [(9, (20, 150)), (10, (151, 21)), (11, ())]:
        listed = [{"person_id": [-1], "pose_keypoints_2d": flat(x, 25)} for x in places]
        saved(f"cam2_{number}_keypoints.json", {"version": 1.3, "people": listed})
    tracks = read_tracks(tmp_path, **VIDEO)
    assert tracks.skeleton.name == "body25"
    assert people(tracks) == [(0.9, {1: 20, 2: 150}), (1.0, {1: 21, 2: 151}), (1.1, {})]


def test_openpose_fractions_become_pixels(saved, tmp_path):
    saved("a_0_keypoints.json", {"people": [{"pose_keypoints": [0.5, 0.25, 1] * 18}]})
    (frame,) = read_tracks(tmp_path, **VIDEO)
    assert frame.keypoints[0, 0].tolist() == [100, 25, 1]


def test_two_videos_in_one_folder_are_refused(saved, tmp_path):
    for name in "ab":
        saved(f"{name}_0_keypoints.json", {"people": []})
    with pytest.raises(InputError, match="same frame number"):
        read_tracks(tmp_path, **VIDEO)


@pytest.mark.parametrize(("idx", "id"), [(5, 5), (5.0, 5), (0, 1), ([0.0], 1), ([[0.0], [0.0]], 1)])
def test_alphapose_ids_are_used_only_if_it_tracked(saved, idx, id):
    path = saved("a.json", alphapose(("10.jpg", 21, idx), ("9.jpg", 20, idx)))
    assert people(read_tracks(path, **VIDEO)) == [(0.9, {id: 20}), (1.0, {id: 21})]


def test_a_whole_body_keeps_its_body_and_an_unknown_count_asks_for_names(saved):
    whole = read_tracks(saved("a.json", alphapose((0, 20, 1), count=136)), **VIDEO)
    assert whole.skeleton.name == "halpe26"
    assert next(iter(whole)).keypoints.tolist() == [body(20, 26)]
    path = saved("b.json", alphapose((0, 20, 1), count=2))
    with pytest.raises(InputError, match="--skeleton"):
        read_tracks(path, **VIDEO)
    with pytest.raises(InputError, match='2 keypoints, but skeleton "coco17" has 17'):
        read_tracks(path, skeleton="coco17", **VIDEO)
    assert read_tracks(path, skeleton=["head", "neck"], **VIDEO).skeleton.joints == ("head", "neck")


def test_mmpose_demo_output_names_its_joints_and_counts_from_one(saved):
    instance = {"keypoints": [[1, 2], [3, 4]], "keypoint_scores": [0.5, 1], "track_id": 0}
    document = {
        "meta_info": {"keypoint_id2name": {"1": "neck", "0": "head"}},
        "instance_info": [{"frame_id": 1, "instances": [instance]}],
    }
    tracks = read_tracks(saved("a.json", document), **VIDEO)
    (frame,) = tracks
    assert (tracks.skeleton.joints, frame.time, frame.person_ids) == (("head", "neck"), 0, [0])
    assert frame.keypoints.tolist() == [[[1, 2, 0.5], [3, 4, 1]]]


def mmpose(*people):
    instances = [
        {"keypoints": [j[:2] for j in joints], "keypoint_scores": [j[2] for j in joints]}
        for joints in people
    ]
    return [{"frame_id": 0, "instances": instances}]


@pytest.mark.parametrize("gap", [None, np.nan])
def test_a_joint_without_a_place_spares_the_others(saved, gap):
    joints = [[gap, gap, 0], *body(20)[1:]]
    entry = {"image_id": 0, "keypoints": [value for joint in joints for value in joint]}
    for document in ([entry], mmpose([], joints)):
        (frame,) = read_tracks(saved("a.json", document), **VIDEO)
        (person,) = frame.keypoints
        assert np.isnan(person[0, :2]).all()
        assert person[1:].tolist() == joints[1:]


def test_a_misshapen_mmpose_person_is_named(saved):
    document = mmpose(body(20), body(60))
    document[0]["instances"][1]["keypoint_scores"].pop()
    with pytest.raises(InputError, match=r"a.json: .* a score for each.*\[0\]\.instances\[1\]"):
        read_tracks(saved("a.json", document), **VIDEO)


LANDMARKS = [
    (index, name, (index + 1) / 64, 0.5) for index, name in enumerate(LAYOUTS["mediapipe33"])
]


def wide(title, clock="frame", moment=5):
    titles = [title(index, name, axis) for index, name, *_ in LANDMARKS for axis in "xyz"]
    cells = [str(value) for *_, x, y in LANDMARKS for value in (x, y, -1)]
    return f"{clock},{','.join(titles)}\n{moment},{','.join(cells)}\n"


@pytest.mark.parametrize(
    "content",
    [
        wide(lambda index, name, axis: f"L{index}_{axis}"),
        wide(lambda index, name, axis: f"{axis}{index + 1}"),
        wide(lambda index, name, axis: f"{name.upper()}_{axis}", "timestamp_ms", 500),
        wide(lambda index, name, axis: f"pose_landmark_{index}_{axis}", "Time (s)", 0.5),
        wide(lambda index, name, axis: f"{axis}_{name}").replace(",", ";").replace(".", ","),
        "Frame,LandmarkID,X,Y\n" + "".join(f"5,{i},{x},{y}\n" for i, _, x, y in LANDMARKS),
        "frame_number,landmark,x,y,visibility\n"
        + "".join(f"5,{name},{200 * x},{100 * y},1\n" for _, name, x, y in reversed(LANDMARKS)),
    ],
    ids=["wide", "from one", "named", "prefixed", "german", "long", "long in pixels"],
)
def test_mediapipe_tables_give_the_same_pixels(saved, content):
    (frame,) = read_tracks(saved("a.csv", content), **VIDEO)
    assert frame.time == 0.5
    assert frame.keypoints.tolist() == [[[200 * x, 100 * y, 1] for *_, x, y in LANDMARKS]]


@pytest.mark.parametrize("cell", ["", "NaN", "None", "n/a", "#N/A"])
def test_a_mediapipe_landmark_without_a_value_is_missing(saved, cell):
    rows = f"frame,landmark,x,y\n0,0,{cell},{cell}\n0,1,0.5,0.5\n"
    (frame,) = read_tracks(saved("a.csv", rows), **VIDEO)
    np.testing.assert_equal(frame.keypoints[0, :2, :2], [[np.nan, np.nan], [100, 50]])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("".join(f"0,{i},0.5,0.5\n" for i in range(21)), "landmarks of a hand"),
        ("0,23,0.1,0.001\n0,24,-0.1,-0.001\n", "world landmarks"),
        ("0,1,0.5,0.5\n0,1,0.6,0.5\n", "line 3: .* twice"),
        ("0,40,0.5,0.5\n", "line 2: expected a pose landmark"),
        ("0,1,left,0.5\n", 'line 2: "x" must be a number'),
    ],
)
def test_other_landmarks_are_not_taken_for_a_pose(saved, rows, message):
    with pytest.raises(InputError, match=message):
        read_tracks(saved("a.csv", "frame,landmark,x,y\n" + rows), **VIDEO)


def test_mot_takes_rate_size_and_names_from_its_neighbours(saved):
    saved("seqinfo.ini", "[Sequence]\r\nframeRate=4\r\nimWidth=640\r\nimHeight=480\r\n")
    saved("gt/labels.txt", "cup\nbowl\n")
    rows = f"2,{2**53 + 1},10,20,5,6,1,2,1\n1,3,-1,0,5,6,1,1,1\n1,4,0,0,1,1,0,1,1\n"
    tracks = read_tracks(saved("gt/gt.txt", rows))
    assert tracks.size == (640, 480)
    assert objects(tracks) == [(0, {3: [-1, 0, 4, 6]}), (0.25, {2**53 + 1: [10, 20, 15, 26]})]
    assert [frame.object_names for frame in tracks] == [["cup"], ["bowl"]]


def test_mot_detections_are_tracked_and_a_cut_row_is_named(saved):
    rows = "1,-1,10,20,50,60,0.9,-1,-1,-1\n2,-1,12,20,50,60,0.8,-1,-1,-1\n"
    assert [f.object_ids for f in read_tracks(saved("det.txt", rows), **VIDEO)] == [[1], [1]]
    with pytest.raises(InputError, match="line 3: expected 10 numbers"):
        read_tracks(saved("det.txt", rows + "3,-1,14,20,50,6"), **VIDEO)


@pytest.mark.parametrize("above", ["frame,id,x,y,w,h,score\n", "Take 1\n\n"])
def test_mot_rows_may_stand_under_a_title_but_a_bad_first_row_is_no_title(saved, above):
    row = "1,3,10,20,5,6,1\n"
    assert objects(read_tracks(saved("a.csv", above + row), **VIDEO)) == [
        (0, {3: [10, 20, 15, 26]})
    ]
    with pytest.raises(InputError, match="line 1: expected 7 numbers"):
        read_tracks(saved("a.csv", "n/a,3,10,20,5,6,1\n" + row), **VIDEO)


def test_a_vast_frame_is_refused_before_it_is_tracked(saved):
    with pytest.raises(InputError, match="1001 detections in one frame pass the limit of 1000"):
        read_tracks(saved("det.txt", "1,-1,10,20,50,60\n" * 1001), **VIDEO)


def cvat(*shapes, label="cup"):
    size = "<original_size><width>200</width><height>100</height></original_size>"
    track = f'<track id="0" label="{label}">{"".join(shapes)}</track>'
    return f"<annotations><meta><job/>{size}</meta>{track}</annotations>"


def box(frame, x, more=""):
    return f'<box frame="{frame}" xtl="{x}" ytl="0" xbr="{x + 4}" ybr="2" {more}/>'


def test_cvat_keyframes_are_interpolated_until_the_track_is_outside(saved):
    polygon = '<polygon frame="9" points="1,5;3,2;2,8"/>'
    shapes = box(0, 0), box(2, 10, 'outside="1"'), box(7, 0, 'rotation="90" outside="0"')
    assert objects(read_tracks(saved("a.xml", cvat(*shapes, polygon)), fps=10)) == [
        (0.0, {0: [0, 0, 4, 2]}),
        (0.1, {0: [5, 0, 9, 2]}),
        (0.7, {0: [1, -1, 3, 3]}),
        (0.8, {0: [1, 0.5, 3, 5.5]}),
        (0.9, {0: [1, 2, 3, 8]}),
    ]


def test_a_vast_gap_between_keyframes_is_refused(saved):
    with pytest.raises(InputError, match="limit of 2,000,000"):
        read_tracks(saved("a.xml", cvat(box(0, 0), box(10**12, 0))), fps=10)


def test_people_and_boxes_merge_into_one_clip(saved):
    tracks = read_tracks(
        saved("cups.xml", cvat(box(0, 0), box(1, 1))),
        saved("bowls.xml", cvat(box(1, 50), label="bowl")),
        saved("bodies.xml", cvat(box(1, 20), label="Person")),
        saved("people.json", alphapose(("1.jpg", 20, 4), ("2.jpg", 21, 4), count=26)),
        fps=10,
    )
    assert (tracks.skeleton.name, tracks.size) == ("halpe26", (200, 100))
    assert people(tracks) == [(0, {}), (0.1, {4: 20}), (0.2, {4: 21})]
    assert [frame.object_ids for frame in tracks] == [[0], [0, "2:0"], []]


def test_files_of_different_videos_do_not_merge(saved):
    ours = saved("a.jsonl", '{"skeleton": "coco17", "size": [640, 480]}')
    with pytest.raises(InputError, match="not of one video"):
        read_tracks(ours, saved("a.xml", cvat()), fps=10)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "Give --fps F and --size WxH"),
        ({"fps": 10}, "its picture size. Give --size"),
        ({"size": (1, 1)}, "its frame rate. Give --fps F,"),
        ({"fps": float("nan"), "size": (1, 1)}, "--fps must be above 0"),
    ],
)
def test_what_a_file_does_not_say_is_asked_for(saved, given, message):
    with pytest.raises(InputError, match=message):
        read_tracks(saved("a.json", alphapose((0, 20, 1))), **given)


@pytest.mark.parametrize("content", ["", "hello\nworld\n", '{"a": 1}', "[Sequence]\nname=a\n"])
def test_an_unknown_file_lists_the_formats(saved, content):
    with pytest.raises(InputError, match="an OpenPose folder, AlphaPose"):
        read_tracks(saved("a.txt", content), **VIDEO)
