"""The files and names that the manual's snippets take for granted. All are simulated."""

import json
import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
from msgspec import structs
from PIL import Image
from tests.data.test_frame import BOXES, JOINTS, detections, results
from tests.video.scenes import scene, write_video

import geovis_edge as gv
from geovis_edge.runtime.model_file import BUNDLED
from geovis_edge.simulation.lobby import lobby_demo, simulate_crowd
from geovis_edge.simulation.tabletop import simulate_tabletop, tabletop_demo

SITE = '[cameras.door]\nsource = "monday.jsonl"\nzones = "zones.json"\n'
CVAT = (
    "<annotations><meta><task><original_size><width>1920</width><height>1080</height>"
    '</original_size></task></meta><track id="0" label="cup">'
    '<box frame="0" outside="0" xtl="10" ytl="20" xbr="30" ybr="40"/></track></annotations>'
)


def write_samples(folder):
    _write_tables(folder)
    _write_lobbies(folder)
    _write_from_other_tools(folder)
    shutil.copy(BUNDLED / "tabletop.onnx", folder / "model.onnx")
    video = write_video(folder / "clip.mp4", [scene([20 + 4 * n], [(250, 20)]) for n in range(3)])
    for name in ("kitchen.mp4", "monday.mp4"):
        shutil.copy(video, folder / name)


def _write_tables(folder):
    demo = tabletop_demo()
    gv.write_tracks(demo.tracks, folder / "kitchen.jsonl")
    gv.write_timeline(demo.labels, folder / "labels.csv")
    gv.write_timeline(demo.labels, folder / "timeline.csv")
    clips = [
        replace(simulate_tabletop(1, 2, duration=9, seed=seed), name=name, group=group)
        for seed, (name, group) in enumerate([("monday", "anna"), ("tuesday", "ben")])
    ]
    gv.write_dataset(gv.Dataset(clips), folder / "my-clips")


def _write_lobbies(folder):
    lobby = simulate_crowd(people=4, duration=120, machines=2).clip
    gv.write_tracks(lobby.tracks, folder / "monday.jsonl")
    shutil.copy(folder / "monday.jsonl", folder / "tuesday.jsonl")
    gv.write_zones(lobby.zones, folder / "zones.json")
    gv.write_dataset(gv.Dataset([lobby_demo().clip]), folder / "clips")
    Image.new("RGB", lobby.tracks.size).save(folder / "camera.jpg")
    (folder / "site.toml").write_text(SITE)


def _write_from_other_tools(folder):
    (folder / "openpose_json").mkdir()
    person = {"pose_keypoints_2d": np.linspace((500, 200, 1), (600, 900, 1), 25).ravel().tolist()}
    (folder / "openpose_json/a_0_keypoints.json").write_text(json.dumps({"people": [person]}))
    (folder / "boxes.xml").write_text(CVAT)

    tracks = simulate_tabletop(people=1, objects=1, duration=3).tracks
    frames = (structs.replace(f, person_ids=[(3, 7, 12)[int(f.time)]]) for f in tracks)
    gv.write_tracks(gv.Tracks.from_frames(frames, "coco17", tracks.size), folder / "shift.jsonl")
    gv.write_zones([gv.Zone("Anna", (0, 0, 1, 1))], folder / "benches.json")
    notes = [gv.Segment("person", name, 0, 1, "packing") for name in ("hands-left", "Ben")]
    gv.write_timeline(notes, folder / "notes.eaf")
    text = (folder / "notes.eaf").read_text().replace('TIER_ID="person ', 'TIER_ID="')
    (folder / "notes.eaf").write_text(text)
    (folder / "dataset").mkdir()


def given_names():
    """What a user's own tracker gives. Ultralytics' and supervision's objects are stand-ins."""
    frames = list(simulate_tabletop(people=2, objects=1, duration=1).tracks)
    return {
        "gv": gv,
        "frames": frames,
        "keypoints": frames[0].keypoints,
        "boxes": frames[0].boxes,
        "pose_results": results(BOXES[::2], [4, 5], [0, 0], JOINTS[:2]),
        "detector_results": results(BOXES, [1, 2, 3], [0, 41, 0]),
        "tracked_detections": detections(class_name=np.array(["person", "cup", "person"])),
        "key_points": SimpleNamespace(xy=JOINTS, confidence=None),
    }
