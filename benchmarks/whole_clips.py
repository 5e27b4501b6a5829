"""Milliseconds a clip: the whole `recognize`, beside the peers' bare network calls.

python -m benchmarks.whole_clips [--model tabletop-offline] [--data ../shared/data] [--json]
"""

from functools import partial
from pathlib import Path

import typer

from benchmarks.comparison import Case, Contest, prepare, report
from benchmarks.scenes import SCENE_SECONDS, network_inputs, scenes_for
from benchmarks.timing import Call

MODELS = ["tabletop", "tabletop-offline", "lobby", "paper", "paper-offline"]
PEER_PIECES = (1, 5, 20)
"""A peer may run a live model on a clip in so many pieces, which suits its caches."""


def measure(contest: Contest, seconds: float, variants: bool = False) -> Case:
    """One clip in memory, at the model's rate."""
    model = contest.model
    (clip,) = scenes_for(model, 1)
    ours: dict[str, Call] = {
        name: partial(recognizer.recognize, clip.tracks, clip.zones)
        for name, recognizer in contest.recognizers(variants).items()
    }
    frames = len(clip.tracks)
    pieces = (1,) if model.card.decoding.offline else PEER_PIECES
    splits = [(network_inputs(model, [clip], frames // count), count) for count in pieces]
    work = f"recognize, {SCENE_SECONDS} s in {frames} frames"
    return Case(contest.name, work, frames, contest.run(ours, splits, seconds, objects=True))


def main(
    model: list[str] | None = None,
    seconds: float = 1.0,
    data: Path | None = None,
    reduced_peers: bool = True,
    variants: bool = False,
    avx2: bool = False,
    json: bool = False,
) -> None:
    """A model is bundled, a file, "paper" or "paper-offline". The rest is as in latency."""
    prepare(avx2)
    contests = (Contest(name, False, data, reduced_peers) for name in model or MODELS)
    report((measure(contest, seconds, variants) for contest in contests), json)


if __name__ == "__main__":
    typer.run(main)
