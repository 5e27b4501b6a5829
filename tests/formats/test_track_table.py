"""Keypoints and boxes in CSV."""

import csv
import io

import numpy as np
import pytest
from tests.formats.test_tracks import VIDEO, objects, people

from geovis_edge.data.skeleton import LAYOUTS
from geovis_edge.errors import InputError
from geovis_edge.formats.tracks import read_tracks
from geovis_edge.tracking.tracker import visible_joints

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
    rows = f"frame,landmark,x,y\n0,0,{cell},{cell}\n0,24,0.5,0.5\n"
    (frame,) = read_tracks(saved("a.csv", rows), **VIDEO)
    np.testing.assert_equal(frame.keypoints[0, [0, 24], :2], [[np.nan, np.nan], [100, 50]])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("".join(f"0,{i},0.5,0.5\n" for i in range(21)), "landmarks of a hand"),
        ("0,23,0.1,0.001\n0,24,-0.1,-0.001\n", "world landmarks"),
        ("0,24,0.5,0.5\n0,24,0.6,0.5\n", "line 3: .* twice"),
        ("0,40,0.5,0.5\n", "numbered 40 to 40, which is no layout"),
        ("0,tail,0.5,0.5\n", "line 2: expected a joint"),
        ("0,1,left,0.5\n", 'line 2: "x" must be a number'),
    ],
)
def test_other_landmarks_are_not_taken_for_a_pose(saved, rows, message):
    with pytest.raises(InputError, match=message):
        read_tracks(saved("a.csv", "frame,landmark,x,y\n" + rows), **VIDEO)


def numbered(points, starts=("0",), head="frame", title="x_{0},y_{0}"):
    """A row for each of `starts`, in which joint n lies at (20 + n, 30 + n)."""
    cells = ",".join(f"{20 + n},{30 + n}" for n in range(len(points)))
    lines = [f"{head},{','.join(map(title.format, points))}", *(f"{s},{cells}" for s in starts)]
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("points", "title", "given", "name", "place"),
    [
        (range(17), "x_{0},y_{0}", None, "coco17", 0),
        (range(1, 18), "kpt{0}_x,kpt{0}_y", None, "coco17", 0),
        (range(25), "x{0},y{0}", None, "body25", 0),
        (range(25), "landmark_{0}_x,landmark_{0}_y", None, "mediapipe33", 0),
        (range(133), "x{0},y{0}", None, "coco17", 0),
        (range(11, 29), "x{0},y{0}", None, "mediapipe33", 11),
        (range(5, 13), "x{0},y{0}", "coco17", "coco17", 5),
        (range(1, 15), "x{0},y{0}", "scene14", "scene14", 0),
        (LAYOUTS["coco17"][::-1], "{0}_x,{0}_y", None, "coco17", 16),
    ],
)
def test_joints_go_by_their_count_or_names(saved, points, title, given, name, place):
    tracks = read_tracks(saved("a.csv", numbered(points, title=title)), skeleton=given, **VIDEO)
    assert tracks.skeleton.name == name
    assert next(iter(tracks)).keypoints[0, place].tolist() == [20, 30, 1]


@pytest.mark.parametrize(
    ("points", "given", "message"),
    [
        (range(15), None, "15 joints.*--skeleton"),
        (range(11, 17), None, "numbered 11 to 16.*--skeleton"),
        (range(17), "mediapipe33", '17 keypoints, but skeleton "mediapipe33" has 33'),
        (range(20), "coco17", '20 keypoints, but skeleton "coco17" has 17'),
    ],
)
def test_joints_that_fit_no_layout_are_not_guessed(saved, points, given, message):
    with pytest.raises(InputError, match=message):
        read_tracks(saved("a.csv", numbered(points)), skeleton=given, **VIDEO)


def test_a_wide_table_may_have_ids_a_box_and_several_people_in_a_frame(saved):
    starts = ["0,7.0,1,2,3,4", "0,8.0,1,2,3,4", "1,,1,2,3,4"]
    content = numbered(range(17), starts, "frame,track_id,x1,y1,x2,y2", "kp{0}_x,kp{0}_y")
    tracks = read_tracks(saved("a.csv", content), **VIDEO)
    assert people(tracks) == [(0, {7: 20, 8: 20}), (0.1, {None: 20})]
    assert not tracks.census().objects
    with pytest.raises(InputError, match="line 4: repeats the frame"):
        read_tracks(saved("a.csv", numbered(range(17), "010")), **VIDEO)


@pytest.mark.parametrize("scores", [("", "", ""), (0, 0, 0), (0.99, 0.05, 0.05)])
def test_mediapipe_s_hidden_joints_count_unless_they_left_the_picture(saved, scores):
    rows = "0,11,0.5,0.2,{}\n0,15,0.6,0.4,{}\n0,28,0.5,1.6,{}\n".format(*scores)
    (frame,) = read_tracks(saved("a.csv", "frame,landmark,x,y,visibility\n" + rows), **VIDEO)
    assert visible_joints(frame.keypoints)[0, [11, 15, 28]].tolist() == [True, True, not scores[0]]


NOON = 1_767_268_800  # 2026-01-01 12:00 UTC


@pytest.mark.parametrize(
    ("head", "starts", "first"),
    [
        ("timestamp", ["2", "2.5"], 2),
        ("Time (ms)", ["2000", "2500"], 2),
        ("timestamp", [f"{NOON}000", f"{NOON}500"], NOON),
        ("datetime", ["2026-01-01T12:00:00Z", "2026-01-01T13:00:00.5+01:00"], NOON),
        ("date,time", ["01.01.2026,12:00:00 UTC", "01.01.2026,12:00:00.500 UTC"], NOON),
        ("time", ["12/31/2025 11:00:00 PM -1300", "31/12/2025 23:00:00.5 -1300"], NOON),
        ("time", ["23:59:59.75", "00:00:00.25"], 86399.75),
        ("frame,time", ["20,", "25,"], 2),
        ("frame,timestamp", ["20,12:00:00", "25,12:00:00"], 2),
        ("image", ["f_20.jpg", "f_25.jpg"], 2),
    ],
)
def test_any_clock_gives_seconds(saved, head, starts, first):
    fps = 10 if head.startswith(("frame", "image")) else None
    path = saved("a.csv", numbered(range(17), starts, head))
    assert [f.time for f in read_tracks(path, fps=fps, size=(200, 100))] == [first, first + 0.5]


@pytest.mark.parametrize(
    ("starts", "message"),
    [
        (range(0, 800, 100), 'looks like milliseconds.*"time_ms"'),
        (range(8), 'looks like frame numbers.*"frame"'),
        ([46000.5 + n / 864000 for n in range(8)], "a spreadsheet's days"),
        (["01/02/2026 12:00:00"], "line 2: .* must be like 2026-12-31"),
        (["12:00:00", "12:00:00"], "line 3: repeats the frame"),
    ],
)
def test_a_clock_in_doubt_is_refused_by_name(saved, starts, message):
    with pytest.raises(InputError, match=message):
        read_tracks(saved("a.csv", numbered(range(17), starts, "time")), **VIDEO)
    slow = saved("a.csv", numbered(range(17), range(8), "Time (s)"))
    assert len(read_tracks(slow, **VIDEO)) == 8


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (
            "x_min,y_min,x_max,y_max,class_id,confidence,tracker_id,frame_index\n"
            "40.0,30.0,46.0,38.0,41,0.9,7,2",
            "41",
        ),
        ("frame,id,x1,y1,x2,y2,class_id,class_name\n2,7,40,30,46,38,41,cup", "cup"),
        ("frame,id,cx,cy,w,h\n2,7,43,34,6,8", None),
        ("frame,id,x,y,w,h,class\n2,7,40,30,6,8,0", "0"),
        ("id;frame;left;top;width;height\n7;2;40;30;6;8", None),
        ("frame,track_id,x_center,y_center,w,h,label\n2,7,0.215,0.34,0.03,0.08,cup", "cup"),
    ],
    ids=["supervision", "corners", "centre", "class", "other order", "fractions"],
)
def test_boxes_are_read_by_their_header(saved, content, name):
    tracks = read_tracks(saved("a.csv", content), **VIDEO)
    assert objects(tracks) == [(0.2, {7: [40, 30, 46, 38]})]
    assert next(iter(tracks)).object_names == (name and [name])


def test_ultralytics_csv_needs_a_frame_column_or_a_file_for_each_frame(saved):
    box = {"x1": 1.0, "y1": 2.0, "x2": 30.0, "y2": 40.0}
    joints = {"x": [20.0] * 17, "y": [30.0] * 17, "visible": [0.75] * 17}
    csv.writer(text := io.StringIO()).writerows(
        [
            ("name", "class", "confidence", "box", "track_id", "keypoints", "frame"),
            ("person", 0, 0.9, box, 3, joints, 5),
            ("cup", 41, 0.9, box, 4, "", 5),
        ]
    )
    (frame,) = read_tracks(saved("a.csv", text.getvalue()), **VIDEO)
    assert (frame.time, frame.person_ids, frame.object_ids) == (0.5, [3], [4])
    assert (frame.keypoints[0, 16].tolist(), frame.boxes.tolist()) == (
        [20, 30, 0.75],
        [[1, 2, 30, 40]],
    )
    with pytest.raises(InputError, match='expected a "frame" or "time" column'):
        read_tracks(saved("a.csv", text.getvalue().replace("frame", "note")), **VIDEO)
    saved("frames/8.csv", "\n")
    folder = saved("frames/7.csv", text.getvalue().replace("frame", "note")).parent
    assert people(read_tracks(folder, **VIDEO)) == [(0.7, {3: 20}), (0.8, {})]
