import numpy as np
import pytest
from tests.video.scenes import ColourDetector, ColourPose, scene

from geovis_edge.video.networks import Networks
from geovis_edge.video.pictures import Picture
from geovis_edge.video.pipeline import Pipeline
from geovis_edge.video.status import Status


def drawn_stages(detector=None, pose=None, appearance=None):
    return Networks(1).stages(detector or ColourDetector(), pose or ColourPose(), appearance)


def analyse(pictures, detector=None, pose=None, appearance=None, objects=True, every_frame=False):
    stages = drawn_stages(detector, pose, appearance)
    pipeline = Pipeline(stages, objects, Status(), every_frame)
    return [pipeline.analyse(i / 10, Picture.of(p)) for i, p in enumerate(pictures)]


def test_a_still_scene_with_sensor_noise_costs_no_more_detections_or_poses():
    detector, pose = ColourDetector(), ColourPose()
    random, still = np.random.default_rng(0), scene([100], [(200, 50)])
    noisy = [(still + random.normal(0, 4, still.shape)).clip(0, 255) for _ in range(50)]
    frames = analyse(np.uint8([scene([96], [(200, 50)]), *noisy]), detector, pose)
    assert (detector.runs, pose.crops) == (2, 2)
    assert (frames[-1].person_ids, frames[-1].object_ids) == ([1], ["cup1"])


def test_a_figure_that_never_moves_is_nobody_whatever_the_light_and_whoever_passes():
    def picture(i):
        return np.uint8(
            scene([140, 8 * min(i, 22 - i, 11)] if i < 22 else [140]) * (1 if i < 25 else 0.8)
        )

    noses = [
        x for f in analyse(map(picture, range(35))) if f.person_ids for x in f.keypoints[:, 0, 0]
    ]
    assert max(noses) < 130


def test_two_who_meet_and_turn_back_are_told_apart_by_colour():
    def picture(i):
        pixels = scene()
        if gap := 12 * abs(i - 10) * (abs(i - 10) > 2):
            pixels[60:180, 138 - gap : 182 - gap] = (255, 0, 0)
            pixels[60:180, 138 + gap : 182 + gap] = (190, 0, 150)
        return pixels

    frames = analyse(map(picture, range(21)), every_frame=True)
    first, last = (
        [i for _, i in sorted(zip(f.keypoints[:, 0, 0], f.person_ids, strict=True))]
        for f in (frames[3], frames[-1])
    )
    assert first == last == [1, 2]


@pytest.mark.parametrize(("noise", "online"), [(0, False), (2, True)])
def test_only_the_very_same_picture_is_frozen(noise, online):
    status, random = Status(), np.random.default_rng(0)
    pipeline = Pipeline(drawn_stages(), False, status, frozen_after=5)
    for second in range(8):
        pixels = scene([100 if second else 90]) + random.normal(0, noise, (240, 320, 1))
        frame = pipeline.analyse(second, Picture.of(np.uint8(pixels.clip(0, 255))))
    assert (status.online, bool(frame.person_ids)) == (online, online)
    pipeline.analyse(9, Picture.of(scene([110])))
    assert status.online


def test_following_gives_the_skeletons_of_detecting_every_frame():
    pictures, detector = [scene([20 + 4 * i]) for i in range(60)], ColourDetector()
    plain = analyse(pictures, every_frame=True)
    for ours, theirs in zip(analyse(pictures, detector)[1:], plain[1:], strict=True):
        assert ours.person_ids == theirs.person_ids == [1]
        np.testing.assert_allclose(ours.keypoints, theirs.keypoints)
    assert detector.runs <= 3


def test_a_newcomer_is_found_at_once_while_another_is_followed():
    frames = analyse([scene([20 + i] + [260 - 3 * i] * (i >= 12)) for i in range(15)])
    assert sorted(frames[14].person_ids) == [1, 2]


def test_a_pose_that_fails_for_longer_than_a_track_is_kept_does_not_break_it():
    pose = ColourPose(blind=lambda x: 50 < x < 200)
    frames = analyse([scene([20 + 3 * i]) for i in range(80)], pose=pose)
    assert [frames[i].person_ids for i in (5, 35, 79)] == [[1], [], [1]]


def test_someone_first_seen_without_a_pose_does_not_take_a_hidden_neighbour_s_id():
    pictures = [
        scene([97 if i == 0 else 100] * (i < 25) + [max(210 - 2 * i, 150)]) for i in range(45)
    ]
    frames = analyse(pictures, pose=ColourPose(blind=lambda x: x > 150))
    assert [frames[i].person_ids for i in (20, 44)] == [[1], [2]]


@pytest.mark.parametrize(("x", "ids"), [(0, []), (100, [1])])
def test_a_guessed_pose_gets_no_id_at_the_edge_of_the_picture(x, ids):
    assert (
        analyse([scene([x + i]) for i in range(5)], pose=ColourPose(clear=False))[-1].person_ids
        == ids
    )


def test_a_moving_object_is_followed_between_detections_under_any_name():
    detector = ColourDetector(names=["cup", "cup", "tie"])
    frames = analyse([scene(cups=[(20 + 6 * i, 100)]) for i in range(40)], detector)
    assert {(*f.object_ids, *f.object_names) for f in frames} == {("cup1", "cup")}
    assert [f.boxes[0][0] for f in frames] == pytest.approx(20 + 6 * np.arange(40), abs=2)
    assert 3 <= detector.runs <= 6


def test_a_hidden_object_is_left_out_and_returns_with_its_id():
    cups = [(100, 100), (100, 200)]
    frames = analyse([scene([90] * (10 <= i < 60), cups) for i in range(70)])
    assert [frames[i].object_ids for i in (5, 30, 69)] == [
        ["cup1", "cup2"],
        ["cup2"],
        ["cup1", "cup2"],
    ]


@pytest.mark.parametrize(("objects", "ids"), [(True, []), (False, []), (["chair"], ["chair1"])])
def test_furniture_is_an_object_only_when_asked_for(objects, ids):
    [frame] = analyse([scene(cups=[(9, 9)])], ColourDetector(["chair"]), objects=objects)
    assert frame.object_ids == ids


def test_each_entity_gets_the_appearance_of_its_own_box():
    def colour(picture, boxes):
        return np.float32([picture.getpixel(tuple(box[2:] - 2)) for box in boxes])

    frame = analyse([scene([x], [(200, 50)]) for x in (96, 100)], appearance=colour)[-1]
    assert frame.person_appearance.tolist() == [[255, 0, 0]]
    assert frame.object_appearance.tolist() == [[0, 0, 255]]
