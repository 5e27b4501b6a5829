"""Other tools' tracks, in made files whose right values are known."""

import gzip
import json
import pickle

import numpy as np
import pytest

from geovis_edge.errors import InputError
from geovis_edge.formats.tracks import read_tracks
from geovis_edge.tracking.tracker import visible_joints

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


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(("a.txt", text) for text in (b"hello\nworld\n", b'{"a": 1}', b"[Sequence]\nname=a\n")),
        ("a.csv", b"a,b,c,d,e,f\n1,2,3,4,5,6\n"),
        ("a.pkl", pickle.dumps({"keypoints": np.ones(3)})),
        ("a.jsonl", gzip.compress(b'{"skeleton": "coco17"}')),
    ],
    ids=range(6),
)
def test_an_unknown_file_lists_the_formats(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=r"not a format that we read.*OpenPose.*AlphaPose"):
        read_tracks(tmp_path / name, **VIDEO)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_text_in_another_encoding_is_told_from_a_binary(tmp_path, encoding):
    (tmp_path / "a.csv").write_text("Größe\nframe,landmark,x,y\n", encoding=encoding)
    with pytest.raises(InputError, match="Save it again as UTF-8"):
        read_tracks(tmp_path / "a.csv", **VIDEO)


def scored(good, doubtful):
    """A person whose last joint is doubtful."""
    return [[x, y, doubtful if y == 26 else good] for x, y, _ in body(20)]


@pytest.mark.parametrize(
    ("good", "doubtful"), [(1.1, 0.2), (90, 20), (8.5, 2), (0.12, 0.03), (2, 0), (0.9, -1)]
)
def test_on_each_tool_s_scale_good_joints_count_and_doubtful_ones_do_not(saved, good, doubtful):
    entry = {"image_id": 0, "keypoints": np.ravel(scored(good, doubtful)).tolist()}
    (frame,) = read_tracks(saved("a.json", [entry]), **VIDEO)
    assert visible_joints(frame.keypoints).tolist() == [[True] * 16 + [False]]
    assert frame.keypoints[..., 2].max() < 1.2


@pytest.mark.parametrize(("good", "message"), [(255, "near 255"), (-0.2, "depth")])
def test_a_third_value_on_no_known_scale_is_refused(saved, good, message):
    with pytest.raises(InputError, match=message):
        read_tracks(saved("a.json", mmpose(scored(good, 0.1))), **VIDEO)


@pytest.mark.parametrize("id", [2**64 - 1, "1.8446744073709552e+19", "1.84467E+19"])
def test_deepstream_s_untracked_id_is_nobody(saved, id):
    rows = f"1,{id},10,20,5,6\n1,{id},50,20,5,6\n1,3,90,20,5,6\n"
    for header in ("", "frame,object_id,cx,cy,w,h\n"):
        (frame,) = read_tracks(saved("a.csv", header + rows), **VIDEO)
        assert frame.object_ids == [None, None, 3]


def skeleton_shape(frame, x, names, outside=()):
    points = "".join(
        f'<points label="{name}" outside="{int(name in outside)}" points="{x},{10 + y}"/>'
        for y, name in enumerate(names)
    )
    return f'<skeleton frame="{frame}" keyframe="1">{points}</skeleton>'


def test_cvat_skeletons_are_people_beside_its_boxes(saved):
    names = ["Nose", "L Shoulder", "rightWrist"]
    shapes = [(0, 20, names, ["Nose"]), (2, 30, names), (3, 30, names, names)]
    worker = f'<track id="4" label="worker">{"".join(skeleton_shape(*s) for s in shapes)}</track>'
    path = saved("a.xml", cvat(box(1, 50)).replace("</meta>", f"</meta>{worker}"))
    tracks = read_tracks(path, fps=10)
    assert tracks.skeleton.joints == ("nose", "left_shoulder", "right_wrist")
    assert people(tracks) == [(0, {4: 20}), (0.1, {4: 25}), (0.2, {4: 30})]
    assert [frame.keypoints[0, 0, 2] for frame in tracks] == [0, 0, 1]
    assert [frame.object_ids for frame in tracks] == [[], [0], []]


def test_cvat_joints_with_numbers_go_by_their_count(saved):
    names = sorted(map(str, range(1, 18)))
    tracks = read_tracks(saved("a.xml", cvat(skeleton_shape(0, 20, names), label="a")), fps=10)
    assert tracks.skeleton.name == "coco17"
    assert next(iter(tracks)).keypoints[0, 1, 1] == 10 + names.index("2")


@pytest.mark.parametrize(
    ("tail", "ids"), [("", [1, 1]), (" 0.9", [1, 1]), (" 7", [7, 7]), (" 1 7", [7, 7])]
)
@pytest.mark.parametrize("joint", [" 0.25 0.5", " 0.25 0.5 0.75"])
def test_an_ultralytics_folder_with_or_without_scores_and_ids(saved, tmp_path, tail, ids, joint):
    for frame in (1, 11):
        saved(
            f"labels/cam2_{frame}.txt", f"0 0.5 0.5 0.2 0.8{joint * 16} 0.5 0.75{joint[9:]}{tail}\n"
        )
    tracks = read_tracks(tmp_path, **VIDEO)
    assert tracks.skeleton.name == "coco17"
    assert people(tracks) == [(0, {ids[0]: 50}), (1, {ids[1]: 50})]


def test_an_ultralytics_detector_s_boxes_merge_without_those_of_people(saved, tmp_path):
    saved("boxes/a_1.txt", "0 0.105 0.18 0.025 0.18 3\n41 0.5 0.5 0.1 0.2 4\n")
    poses = saved("a.json", alphapose((0, 20, 1)))
    assert objects(read_tracks(poses, tmp_path / "boxes", **VIDEO)) == [(0, {4: [90, 40, 110, 60]})]
    saved("boxes/classes.txt", "worker\n")
    assert next(iter(read_tracks(tmp_path / "boxes", **VIDEO))).object_names == ["worker", "41"]
    with pytest.raises(InputError, match="Give their folder"):
        read_tracks(tmp_path / "boxes/a_1.txt", **VIDEO)
    saved("boxes/a_2.txt", "0" + " 0.5" * 12)
    with pytest.raises(InputError, match="Masks and turned boxes"):
        read_tracks(tmp_path / "boxes", **VIDEO)


def coco(*annotations, **image):
    return {
        "images": [
            {"id": 900 - n, "frame_id": 900 - n, "file_name": f"v7/00{n}.jpg"} | image
            for n in (1, 2)
        ],
        "annotations": list(annotations),
        "categories": [
            {"id": 1, "name": "person", "keypoints": ["nose", "head_bottom"], "skeleton": []},
            {"id": 2, "name": "cup"},
        ],
    }


def test_coco_keypoints_with_boxes_from_cvat(saved):
    person = {"category_id": 1, "keypoints": [20, 10, 2, 0, 0, 0], "attributes": {"track_id": 5}}
    cup = {"category_id": 2, "bbox": [1, 2, 3, 4], "keypoints": []}
    document = coco(person | {"image_id": 899}, cup | {"image_id": 898}, width=200, height=100)
    tracks = read_tracks(saved("a.json", document), fps=10)
    assert (tracks.size, tracks.skeleton.joints) == ((200, 100), ("nose", "head_bottom"))
    first, second = tracks
    assert (first.time, first.person_ids) == (0.1, [5])
    assert first.keypoints.tolist() == [[[20, 10, 1], [0, 0, 0]]]
    assert (second.boxes.tolist(), second.object_names) == ([[1, 2, 4, 6]], ["cup"])
    document["images"][0]["width"] = 300
    with pytest.raises(InputError, match="not of one video"):
        read_tracks(saved("a.json", document), fps=10)


def test_posetrack_results_have_scores_of_their_own_and_unlabelled_frames_are_no_frames(saved):
    entry = {"image_id": 898, "keypoints": [20, 10, 1] * 2, "scores": [0.75, 0.25], "track_id": 0}
    (frame,) = read_tracks(saved("a.json", coco(entry, is_labeled=False)), **VIDEO)
    assert (frame.time, frame.person_ids) == (0.2, [0])
    assert frame.keypoints[0, :, 2].tolist() == [0.75, 0.25]


@pytest.mark.parametrize(("last_id", "first_ids"), [(None, [1, 2]), (-1, [1, 2]), (8, [None] * 2)])
def test_our_own_file_goes_through_the_tracker_if_it_has_no_id_at_all(saved, last_id, first_ids):
    def line(n, id):
        people = [{"id": id, "keypoints": body(20)}, {"id": None, "keypoints": body(150)}]
        return json.dumps({"time": n / 10, "people": people}) + "\n"

    lines = "".join(line(n, last_id if n == 99 else None) for n in range(100))
    tracks = read_tracks(saved("a.jsonl", '{"skeleton": "coco17", "size": [200, 100]}\n' + lines))
    assert [frame.person_ids for frame in tracks][:99] == [first_ids] * 99
