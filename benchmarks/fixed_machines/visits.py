"""Visits in simulated lobbies: `lobby` against the rule "stayed near the zone".

python -m benchmarks.fixed_machines.visits [--model lobby] [--hours 10] [--tables]
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
import typer
from scipy.optimize import linear_sum_assignment

import geovis_edge as gv
from benchmarks.fixed_machines.rows import gaps, rows_of, timeline_of
from geovis_edge.data.dataset import Clip
from geovis_edge.data.joints import locate_joints, torso_lengths
from geovis_edge.runtime.events.rules import default_rules
from geovis_edge.simulation.close_up import simulate_table
from geovis_edge.simulation.lobby import Lobby, simulate_lobby

FIRST_SEED = 2000
"""Settings were chosen on the seeds from 0, and training uses those from 10,000."""
SCENE_SECONDS = 1800
# The rule's constants, in torso lengths and seconds. Of seven pairs, it erred least with this.
NEAR, STILL, SMOOTHING = 0.25, 0.25, 1.0


@dataclass
class Tally:
    """Events against true visits. Each visit may claim one event, so a split one is also false."""

    hours: float = 0
    visits: int = 0
    invented: int = 0
    repeated: int = 0
    errors: list[float] = field(default_factory=list)

    def add(self, truth: Sequence[gv.Event], found: Sequence[gv.Event], seconds: float) -> None:
        shared = np.reshape(
            [_overlap(t, f) for t in truth for f in found], (len(truth), len(found))
        )
        pairs = [
            (t, f) for t, f in zip(*linear_sum_assignment(-shared), strict=True) if shared[t, f]
        ]
        invented = int((shared.sum(0) == 0).sum())
        self.hours += seconds / 3600
        self.visits += len(truth)
        self.invented += invented
        self.repeated += len(found) - len(pairs) - invented
        self.errors += [abs((truth[t].duration or 0) - (found[f].duration or 0)) for t, f in pairs]

    def __str__(self) -> str:
        invented, repeated = self.invented / self.hours, self.repeated / self.hours
        return (
            f"{invented + repeated:.1f} false events an hour ({invented:.1f} outside any visit,"
            f" {repeated:.1f} pieces of one), {100 - 100 * len(self.errors) / self.visits:.1f}% of"
            f" {self.visits:,} visits missed, median duration error {np.median(self.errors):.1f} s"
        )


def _overlap(a: gv.Event, b: gv.Event) -> float:
    seconds = min(a.end or 0, b.end or 0) - max(a.start, b.start)
    return max(seconds, 0) if a.target == b.target else 0


def stayed_near(clip: Clip, near: float = NEAR, still: float = STILL) -> gv.Timeline:
    """Whoever stands still with their chest near a zone is using it."""
    (times, ids, values), skeleton = rows_of(clip.tracks), clip.tracks.skeleton
    necks, torsos = locate_joints(values, skeleton, ["neck"])[:, 0], torso_lengths(values, skeleton)
    ids[np.isnan(necks[:, 0] + torsos)] = -1
    segments: list[gv.Segment] = []
    for id in set(ids.tolist()) - {-1}:
        own = np.flatnonzero(ids == id)
        if len(own) < 2:
            continue
        at, torso = times[own], np.median(torsos[own])
        sums = np.cumsum(np.vstack([(0, 0), necks[own]]), 0, np.float64)
        first, stop = (np.searchsorted(at, at + side * SMOOTHING / 2) for side in (-1, 1))
        neck = (sums[stop] - sums[first]) / (stop - first)[:, None]
        moving = np.linalg.norm(neck[stop - 1] - neck[first], axis=1) > still * torso * SMOOTHING
        distances = gaps(neck + np.array([0, 0.3 * torso]), clip.zones, clip.tracks.size) / torso
        zones = [clip.zones[z].name for z in distances.argmin(1)]
        names = np.select([moving, distances.min(1) < near], ["walking", "using"], "standing")
        rows = [
            (n, z if n == "using" else None) for n, z in zip(names.tolist(), zones, strict=True)
        ]
        segments += timeline_of(at, rows, id)
    return gv.Timeline(segments)


def measure(
    recognizer: gv.Recognizer,
    hours: float,
    seed: int = FIRST_SEED,
    simulate: Callable[[int, float], Lobby] = simulate_lobby,
) -> dict[str, Tally]:
    """Half an hour of each room, at 15 frames a second with the simulator's usual noise.

    The first `max_gap` is the model's own, and 5 is that of `gv.Events()`.
    """
    rule = next(rule for rule in default_rules(recognizer.card) if rule.label == "using")
    tallies: dict[str, Tally] = {}
    for scene in range(seed, seed + round(hours * 3600 / SCENE_SECONDS)):
        lobby = simulate(scene, SCENE_SECONDS)
        timelines = {
            "model": recognizer.recognize(lobby.clip.tracks, lobby.clip.zones),
            "stayed near": stayed_near(lobby.clip),
            "true labels": lobby.clip.labels,
        }
        for max_gap in sorted({rule.gap, 5}, reverse=True):
            for name, timeline in timelines.items():
                events = gv.Events("using", rule.for_, max_gap).in_timeline(timeline)
                tally = tallies.setdefault(f"{name}, max_gap={max_gap:g}", Tally())
                tally.add(lobby.visits, events, SCENE_SECONDS)
    return tallies


def main(
    model: str = "lobby",
    hours: Annotated[float, typer.Option(min=0.5)] = 10,
    seed: Annotated[int, typer.Option(help="Of the first room.")] = FIRST_SEED,
    tables: Annotated[
        bool, typer.Option(help="Rooms with a small table, and no id changes.")
    ] = False,
) -> None:
    simulate = simulate_table if tables else simulate_lobby
    print(f"{hours:g} simulated hours")
    for name, tally in measure(gv.Recognizer(model), hours, seed, simulate).items():
        print(f"{name:26}{tally}")


if __name__ == "__main__":
    typer.run(main)
