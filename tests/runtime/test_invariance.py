"""What must not change the labels."""

import numpy as np
import pytest
from msgspec.structs import replace
from tests.runtime.playback import agreement, keep, label_at, moved, recognize, spans

import geovis_edge as gv
from geovis_edge.data.joints import locate_joints
from geovis_edge.data.skeleton import LAYOUTS
from geovis_edge.simulation.noise import POSELIFT, disturb_joints
from geovis_edge.simulation.tabletop import simulate_tabletop, tabletop_demo


@pytest.fixture(scope="module")
def real_clips(shared_data):
    return [list(clip.tracks) for clip in gv.read_dataset(shared_data / "cad120").clips[::4]]


def real_agreement(recognizer, clips, change, size=(640, 480)):
    return agreement(
        (
            recognize(recognizer, clip, "cad9", (640, 480)),
            recognize(recognizer, change(clip), "cad9", size),
        )
        for clip in clips
    )


def test_order_of_rows_does_not_matter(recognizer, frames):
    rng = np.random.default_rng(0)
    shuffled = [keep(frame, rng.permutation(3), rng.permutation(5)) for frame in frames]
    assert recognize(recognizer, shuffled) == recognize(recognizer, frames)


def test_ids_do_not_matter(recognizer, frames):
    people, objects = frames[0].person_ids, frames[0].object_ids
    new = dict(
        zip([*people, *objects, None], ["z", "m", "a", 50, 40, 30, 20, 10, None], strict=True)
    )
    renamed = [
        replace(f, person_ids=["z", "m", "a"], object_ids=[50, 40, 30, 20, 10]) for f in frames
    ]
    expected = (
        replace(s, id=new[s.id], target=new[s.target]) for s in recognize(recognizer, frames)
    )
    assert spans(recognize(recognizer, renamed)) == spans(expected)


def test_unix_time_gives_the_same_segments(recognizer, frames):
    origin = 1_798_761_600.25
    later = recognize(recognizer, [replace(frame, time=frame.time + origin) for frame in frames])
    plain = recognize(recognizer, frames)
    assert [s.label for s in later] == [s.label for s in plain]
    assert [s.start - origin for s in later] == pytest.approx([s.start for s in plain], abs=1e-3)


@pytest.mark.parametrize(
    ("scale", "shift", "size"),
    [
        (4.5, (480, 0), (3840, 2160)),
        (1, (700, 400), (1920, 1080)),
        (1, (0, 0), (480, 640)),
        (1, (-300, -200), (640, 480)),
    ],
    ids=["4K", "shifted", "width and height swapped", "partly outside"],
)
def test_place_and_size_in_the_picture_do_not_matter(recognizer, real_clips, scale, shift, size):
    def change(clip):
        return [moved(frame, scale, shift) for frame in clip]

    assert real_agreement(recognizer, real_clips, change, size) >= 0.99


@pytest.mark.parametrize(("every", "least"), [(2, 0.95), (6, 0.85)], ids=["15 fps", "5 fps"])
def test_fewer_frames_give_nearly_the_same_labels(recognizer, real_clips, every, least):
    assert real_agreement(recognizer, real_clips, lambda clip: clip[::every]) >= least


def test_uneven_times_give_nearly_the_same_labels(recognizer, real_clips):
    rng = np.random.default_rng(0)

    def change(clip):
        return [frame for n, frame in enumerate(clip) if n == 0 or rng.random() < 0.5]

    assert real_agreement(recognizer, real_clips, change) >= 0.95


@pytest.mark.parametrize("rate", [25, 60])
def test_other_rates_give_nearly_the_same_labels(recognizer, rate):
    usual, other = (recognizer.recognize(tabletop_demo(fps).tracks) for fps in (30, rate))
    assert agreement([(usual, other)]) >= 0.95


@pytest.mark.parametrize("layout", sorted(LAYOUTS.keys() - {"coco17", "cad9"}))
def test_any_skeleton_gives_the_same_labels(recognizer, frames, layout):
    def converted(frame):
        return replace(
            frame,
            keypoints=locate_joints(frame.keypoints, gv.Skeleton.of("coco17"), LAYOUTS[layout]),
        )

    timelines = recognize(recognizer, frames), recognize(recognizer, map(converted, frames), layout)
    assert agreement([timelines]) >= 0.99


@pytest.mark.parametrize("missing", [(0, 0, 0), (0, 0, 1), (900, 500, 0.29), (np.nan, 5, 1)])
def test_every_way_to_say_missing_is_the_same(recognizer, frames, missing):
    def without_hips(value):
        for frame in frames:
            keypoints = frame.keypoints.copy()
            keypoints[:, 11:13] = value
            yield replace(frame, keypoints=keypoints)

    assert recognize(recognizer, without_hips(missing)) == recognize(
        recognizer, without_hips(np.nan)
    )


def test_the_demo_is_labelled_as_scripted(recognizer):
    clip = tabletop_demo()
    timeline = recognizer.recognize(clip.tracks)
    script, seen = (
        [(s.label, s.target) for s in t if s.entity == "person"] for t in (clip.labels, timeline)
    )
    assert seen == script
    assert agreement([(clip.labels, timeline)]) >= 0.8


def test_five_people_get_a_label_each(recognizer):
    clip = simulate_tabletop(people=5, objects=8, duration=30, seed=2)
    timeline = recognizer.recognize(clip.tracks)
    assert agreement([(clip.labels, timeline)]) >= 0.75
    people = [segments for (kind, _), segments in timeline.by_entity().items() if kind == "person"]
    assert any(len({label_at(segments, time) for segments in people}) >= 3 for time in range(30))


def test_standing_still_for_ten_minutes_invents_nothing(recognizer):
    still, times = next(iter(tabletop_demo().tracks)), np.arange(9000) / 15
    poses = np.repeat(still.keypoints, len(times), 0)
    poses = disturb_joints(
        poses, times, gv.Skeleton.of("coco17"), POSELIFT, np.random.default_rng(0)
    )
    jittery = (
        replace(still, time=time, keypoints=pose[None])
        for time, pose in zip(times, poses, strict=True)
    )
    assert {s.label for s in recognize(recognizer, jittery)} == {"idle", "stationary"}


@pytest.mark.parametrize("first", [0, 5], ids=["from the first frame", "later"])
def test_frames_with_left_and_right_swapped_change_nothing(recognizer, frames, first):
    twins = [0, *(j + 1 if j % 2 else j - 1 for j in range(1, 17))]
    swapped = [
        replace(f, keypoints=f.keypoints[:, twins]) if n % 20 in (first, 12, 13) else f
        for n, f in enumerate(frames)
    ]
    plain, undone = recognize(recognizer, frames), recognize(recognizer, swapped)
    assert spans(undone) == spans(plain) if first else agreement([(plain, undone)]) > 0.98
