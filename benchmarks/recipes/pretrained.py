"""Train the weights that `geovis train` starts from.

python -m benchmarks.recipes.pretrained ../shared/data

From noisy 2D joints, seen by random cameras, the network learns to give the 3D pose, how it came
about and how it goes on, the kind of movement, and the words that describe the clip.
"""

import csv
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import typer
from numpy.random import Generator
from scipy.cluster.vq import kmeans2
from scipy.ndimage import uniform_filter1d
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.recipes.footage import acts
from benchmarks.recipes.footage.estimators import in_another_style, with_blunders
from benchmarks.recipes.footage.filming import JOINTS, SIZE, film
from benchmarks.recipes.footage.motion_capture import CAPTURE_RATE, Library
from benchmarks.recipes.footage.performance import HIPS, NONE, RATE, SHOULDERS, WRISTS, Performance
from geovis_edge import _engine
from geovis_edge.data.chunk import Floats
from geovis_edge.nn.body_encoder import BodyEncoder
from geovis_edge.nn.interface import Inputs
from geovis_edge.simulation.figure import turned
from geovis_edge.simulation.keyframes import Array
from geovis_edge.training.batches import as_recording
from geovis_edge.training.muon import Muon
from geovis_edge.training.pretrained import FEATURES, WEIGHTS
from geovis_edge.training.take import Cast, Take

FRAMES, BATCH, FRESH = 70, 24, 4
"""A batch has so many excerpts, drawn from a pool that gains `FRESH` at each step."""
KINDS, BACK, AHEAD = 192, 7, 10
"""Clusters of movements; and steps into the past and the future."""
ACTED_SHARE, GRAFTED_SHARE = 0.25, 0.25
_PLENTIFUL = {"walk": 0.25, "climb": 0.3, "jump": 0.6}
_MIRROR = [0, *(joint + side for joint in range(1, 17, 2) for side in (1, 0))]
_BODY = [0, *range(5, 17)]


class Motions:
    """Excerpts in 3D at the model's rate, with their clip's tags, or NaN if none apply."""

    def __init__(self, folder: Path) -> None:
        with (folder / "index.csv").open() as file:
            rows = [row for row in csv.DictReader(file) if float(row["seconds"]) > 2]
        archives = {name: np.load(folder / name) for name in {row["file"] for row in rows}}
        self.clips = [archives[r["file"]][r["clip"]][:, :17] / np.float32(1000) for r in rows]
        tags = [row["tags"].replace(";", " ").split() for row in rows]
        words = sorted({word for own in tags for word in own})
        self.tags = np.array([[word in own for word in words] for own in tags], np.float32)
        odds = np.array([max((_PLENTIFUL.get(w, 1) for w in own), default=0.7) for own in tags])
        odds *= np.array([len(clip) for clip in self.clips]) ** 0.8
        self.odds, self.library = odds / odds.sum(), Library(folder)

    def excerpts(self, rng: Generator) -> Iterator[tuple[Array, Floats]]:
        untold = np.full_like(self.tags[0], np.nan)
        made = (acts.going_down, acts.sitting_and_bending, acts.shelf_work, acts.shelf_work)
        while True:
            if rng.random() < ACTED_SHARE / 3:
                joints = made[rng.integers(len(made))](self.library, rng).joints
                for start in rng.integers(max(len(joints) - FRAMES, 1), size=3):
                    yield joints[start : start + FRAMES].astype(np.float32), untold
            joints, tags = self._captured(rng)
            if rng.random() < GRAFTED_SHARE:
                joints, tags = _with_arms_of(joints, self._captured(rng)[0]), untold
            yield joints, tags

    def _captured(self, rng: Generator) -> tuple[Array, Floats]:
        number = rng.choice(len(self.clips), p=self.odds)
        clip, pace = self.clips[number], np.exp(rng.uniform(-0.4, 0.3)) * CAPTURE_RATE / RATE
        moments = rng.random() * max(len(clip) - FRAMES * pace, 0) + np.arange(FRAMES) * pace
        moments = moments[moments < len(clip) - 1]
        at, share = moments.astype(int), (moments % 1).astype(np.float32)[:, None, None]
        joints = clip[at] * (1 - share) + clip[at + 1] * share
        if rng.random() < 0.5:
            joints = joints[:, _MIRROR] * np.array([-1, 1, 1], np.float32)
        return joints, self.tags[number]


def _headings(joints: Array) -> Array:
    across = joints[:, 5] + joints[:, 11] - joints[:, 6] - joints[:, 12]
    return np.unwrap(np.arctan2(-across[:, 2], across[:, 0]))[:, None]


def _with_arms_of(body: Array, other: Array) -> Array:
    """People gesture and carry things while they walk or sit, but hardly in the capture."""
    body, other = body[: len(other)].copy(), other[: len(body)]
    arms = turned(other[:, 7:11] - other[:, [5, 6, 5, 6]], _headings(body) - _headings(other))
    body[:, 7:11] = body[:, [5, 6, 5, 6]] + arms
    return body


def described(joints: Array) -> Floats:
    """(frames, values) that no camera changes: the pose, its velocity, and how lively it is."""
    headings, pelvis = _headings(joints), joints[:, HIPS].mean(1, keepdims=True)
    pose = turned(joints[:, _BODY] - pelvis * (1, 0, 1), -headings)
    from_neck = turned(joints[:, WRISTS] - joints[:, SHOULDERS], -headings)
    spans = np.linalg.norm(joints[:, [9, 9, 10]] - joints[:, [10, 0, 0]], axis=-1)
    places = np.hstack([pose.reshape(len(pose), -1), from_neck.reshape(-1, 6), spans])
    travel = turned(np.gradient(pelvis, axis=0), -headings)[:, 0, ::2]
    moves = np.hstack([np.gradient(places, axis=0), travel, np.gradient(headings, axis=0) / 5])
    lively = (
        uniform_filter1d(np.abs(moves[:, 9:21]), 11, 0),
        uniform_filter1d(np.abs(moves[:, 45:]), 11, 0),
    )
    return np.hstack([places, 6 * uniform_filter1d(moves, 3, 0), 8 * np.hstack(lively)]).astype(
        np.float32
    )


class Example(NamedTuple):
    take: Take
    description: Tensor
    tags: Floats


def examples(motions: Motions, rng: Generator) -> Iterator[Example]:
    elbows = [j for j, name in enumerate(JOINTS.joints) if name.endswith("elbow")]
    legs = [j for j, name in enumerate(JOINTS.joints) if name.endswith(("knee", "ankle"))]
    for joints, tags in motions.excerpts(rng):
        nothing = np.full(len(joints), NONE)
        footage = in_another_style(film(Performance(joints, nothing, nothing), rng), rng)
        points = (with_blunders(footage, rng) if rng.random() < 0.4 else footage).points
        for part in (elbows, legs):  # Some skeletons have none.
            if rng.random() < 0.07:
                points[:, part] = np.nan
        person = Cast.unseen(len(joints), 1, len(JOINTS), 0)
        person.points[:, 0] = points
        times, nobody = np.arange(len(joints)) / RATE, Cast.unseen(len(joints), 0, 2, 0)
        take = Take(times, JOINTS, SIZE, 1.0, person, nobody, nothing[:, None])
        yield Example(take, torch.from_numpy(described(joints)), tags)


def loss_of(encoder: BodyEncoder, head: nn.Module, batch: list[Example], kinds: Tensor) -> Tensor:
    """(3,): on the descriptions, on the kind of movement, and on the tags."""
    cameras, tracks = zip(*(as_recording(each.take, FEATURES) for each in batch), strict=True)
    rows = _engine.featurize(FEATURES, cameras, tracks)
    asked = slice(None, None, 3)  # Neighbouring steps teach much the same.
    owners, steps = rows["recordings"][asked], np.rint(rows["times"][asked] * RATE).astype(int)
    edges = np.cumsum([0, *(len(each.description) for each in batch)])
    descriptions = torch.cat([each.description for each in batch])
    now, lately, before, after = (
        descriptions[(edges[owners] + steps + shift).clip(edges[owners], edges[owners + 1] - 1)]
        for shift in (0, -BACK // 2, -BACK, AHEAD)
    )
    # The largest part of a change is known from the pose, so the change itself is asked for.
    wanted = torch.cat([now - kinds.mean(0), before - now, (after - now)[:, :48]], 1) * 5
    tags = torch.from_numpy(np.stack([each.tags for each in batch])[owners])
    outputs = head(encoder(Inputs.of(rows["inputs"], encoder.state_width))[asked])
    values, kind, words = outputs.split([wanted.shape[1], len(kinds), tags.shape[1]], 1)
    nearest = (lately @ kinds.T - kinds.square().sum(1) / 2).mul(6).softmax(1)
    return torch.stack(
        [
            6 * functional.smooth_l1_loss(values, wanted, beta=0.5),
            0.5 * functional.cross_entropy(kind, nearest),
            3
            * functional.binary_cross_entropy_with_logits(words, tags.nan_to_num(), ~tags.isnan()),
        ]
    )


def main(data: Path, steps: int = 4500, output: Path = WEIGHTS) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    rng, motions = np.random.default_rng(0), Motions(data / "mocap")
    stream = examples(motions, rng)
    pool = deque((next(stream) for _ in range(1500)), 1500)
    sample = torch.cat([each.description[::5] for each in pool]).numpy()
    kinds = torch.from_numpy(kmeans2(sample, KINDS, minit="points", seed=0)[0])

    encoder = BodyEncoder(FEATURES)
    head = nn.Linear(encoder.outputs, 2 * sample.shape[1] + 48 + KINDS + motions.tags.shape[1])
    weights = [*encoder.parameters(), *head.parameters()]
    optimizer = Muon(weights, weight_decay=0.04, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 8e-3, steps, pct_start=0.05)
    recent: deque[Tensor] = deque(maxlen=250)
    for step in range(1, steps + 1):
        pool.extend(next(stream) for _ in range(FRESH))
        parts = loss_of(
            encoder, head, [pool[n] for n in rng.integers(len(pool), size=BATCH)], kinds
        )
        optimizer.zero_grad()
        parts.sum().backward()
        nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
        optimizer.step()
        schedule.step()
        recent.append(parts.detach())
        if step % 250 == 0:
            print(
                f"step {step}: losses {torch.stack([*recent]).mean(0).numpy().round(3)}", flush=True
            )
    np.savez(output, **{name: w.numpy() for name, w in encoder.state_dict().items()})


if __name__ == "__main__":
    typer.run(main)
