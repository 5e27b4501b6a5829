import numpy as np
import pytest
from msgspec.structs import replace
from tests.runtime.playback import SIZE, ended, moved, play, recognize

import geovis_edge as gv


def spoiled(array, value):
    array = array.copy()
    array.flat[1] = value
    return array


FAULTS = {
    r"18 keypoints, but skeleton \"coco17\" has 17.*coco18": lambda f: replace(
        f, keypoints=np.full((3, 18, 2), 9)
    ),
    r"shape \(people, joints, 2 or 3\), but got \(17, 3\)": lambda f: replace(
        f, keypoints=f.keypoints[0]
    ),
    r"shape \(objects, 4\), but got \(5, 3\)": lambda f: replace(f, boxes=f.boxes[:, :3]),
    "3 rows of keypoints, but 2 person_ids": lambda f: replace(f, person_ids=[1, 2]),
    "3 rows of keypoints, but 0 person_ids": lambda f: replace(f, person_ids=None),
    "3 person_ids, but no keypoints": lambda f: replace(f, keypoints=None),
    "regular array of numbers": lambda f: replace(f, keypoints=[[[1, 2], [3]]]),
    "infinite value.*keypoints": lambda f: replace(f, keypoints=spoiled(f.keypoints, np.inf)),
    "infinite value.*box": lambda f: replace(f, boxes=spoiled(f.boxes, -np.inf)),
    "confidence of 100, but confidences run from 0 to 1": lambda f: replace(
        f, keypoints=f.keypoints * [1, 1, 100]
    ),
    "time must rise, but 0.5 came after": lambda f: replace(f, time=0.5),
    "time must be a finite number": lambda f: replace(f, time=np.nan),
    "milliseconds": lambda f: replace(f, time=1.8e12),
    "time must be a number": lambda f: replace(f, time="noon"),
    "person id .?7.? appears twice": lambda f: replace(f, person_ids=[7, "7", 8]),
    'object id "a" appears twice': lambda f: replace(f, object_ids=list("abcda")),
    "integer or text, but got 1.5": lambda f: replace(f, person_ids=[1.5, 2, 3]),
    "person_ids must be a list": lambda f: replace(f, person_ids="abc"),
    "1 to 256 bytes": lambda f: replace(f, person_ids=["x" * 300, 2, 3]),
    "x, y, width, height": lambda f: replace(f, boxes=f.boxes - [0, 0, 1900, 0]),
    "between 0 and 1, but the picture is 1920x1080": lambda f: moved(f, 1 / 1920),
    "may hold 1000 object ids": lambda f: replace(
        f, boxes=np.ones((1001, 4)), object_ids=range(1001), object_names=None
    ),
    "1 object_names for 5 objects": lambda f: replace(f, object_names=["cup"]),
    r"person_appearance must have the shape \(3, width\)": lambda f: replace(
        f, person_appearance=np.ones(3)
    ),
    "expected a Frame": lambda f: {"time": f.time},
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_bad_frame_is_refused_and_leaves_the_stream_as_it_was(
    recognizer, stream, frames, message
):
    before = [stream.push(frame) for frame in frames[:60]]
    with pytest.raises(gv.InputError, match=message):
        stream.push(FAULTS[message](frames[60]))
    assert ended(before + play(stream, frames[60:120])) == recognize(recognizer, frames[:120])


def test_an_object_may_not_have_the_name_of_a_zone(recognizer, frames):
    stream = recognizer.stream("coco17", SIZE, [gv.Zone(frames[0].object_ids[0], (0, 0, 1, 1))])
    with pytest.raises(gv.InputError, match="also the name of a zone"):
        stream.push(frames[0])


def test_a_fault_in_a_file_names_its_line(recognizer, frames, tmp_path):
    path = tmp_path / "day.jsonl"
    gv.write_tracks(gv.Tracks.from_frames(frames[:5], "coco17", SIZE), path)
    lines = path.read_text().splitlines()
    path.write_text("\n".join([*lines, lines[2]]))
    with pytest.raises(gv.InputError, match=r"day\.jsonl, line 7: time must rise"):
        recognizer.recognize(path)
    path.write_text("\n".join(lines)[:-40])
    with pytest.raises(gv.InputError, match=r"day\.jsonl, line 6.*cut"):
        recognizer.recognize(path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("coco19", SIZE), "unknown skeleton"),
        ((["tail", "paw"], SIZE), "needs the joints head, neck"),
        (("coco17", (0, 5)), "width and a height"),
        (("coco17", SIZE, [gv.Zone("a", (0, 0, 1, 1))] * 2), 'two zones are named "a"'),
        (("coco17", SIZE, [(0, 0, 1, 1)]), "list of Zone"),
    ],
)
def test_a_camera_that_cannot_work_is_refused(recognizer, arguments, message):
    with pytest.raises(gv.InputError, match=message):
        recognizer.stream(*arguments)
