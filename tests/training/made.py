"""Small made datasets, whose right answers are known."""

import numpy as np

import geovis_edge as gv

JOINTS = ["head", "neck", "left_shoulder", "right_shoulder", "left_hand", "right_hand"]
AT_REST = np.array([[320, 100], [320, 150], [355, 150], [285, 150], [350, 260], [290, 260]], float)
HANDS = {
    "rest": {},
    "up": {4: (370, 60), 5: (270, 60)},
    "left": {4: (470, 170)},
    "right": {5: (170, 170)},
}
QUICK = {
    "epochs": 10,
    "learning_rate": 0.04,
    "seconds": 5,
    "c1": 8,
    "c2": 16,
    "c3": 24,
    "gru": 24,
    "pair": 8,
    "crowd": 0,
    "noise": 0,
}


def clip(seed, classes, segments=12, zones=(), group=None, joints=JOINTS):
    """One person who holds poses. `classes` maps a label to its pose and appearance."""
    rng, frames, labels, label = np.random.default_rng(seed), [], [], None
    for _ in range(segments):
        label = str(rng.choice([name for name in classes if name != label]))
        pose, look = classes[label]
        points, start = AT_REST.copy(), len(frames) / 10
        for joint, place in HANDS[pose].items():
            points[joint] = place
        for _ in range(rng.integers(10, 20)):
            seen = points + rng.normal(0, 1.5, points.shape)
            vector = None if look is None else np.eye(6)[[look]] + rng.normal(0, 0.1, 6)
            frames.append(gv.Frame(len(frames) / 10, seen[None], [1], person_appearance=vector))
        if label:
            target = next((zone.name for zone in zones if zone.name in label), None)
            labels.append(gv.Segment("person", 1, start, len(frames) / 10, label, target))
    tracks = gv.Tracks.from_frames(frames, joints, (640, 480))
    return gv.Clip(f"clip{seed}", group or f"clip{seed}", tracks, gv.Timeline(labels), list(zones))


def dataset(classes, seeds=range(3), **options):
    return gv.Dataset([clip(seed, classes, **options) for seed in seeds])


def poses(*names):
    return {name: (name, None) for name in names}
