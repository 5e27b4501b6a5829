"""How steady the results of video input are, when the detector's boxes move by a pixel.

Another processor's rounding also moves them, so one run says little.

python -m benchmarks.shaken_video DATA [--runs 20] [--rate 10]
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import typer

import geovis_edge as gv
from geovis_edge.video.detectors import Detections
from geovis_edge.video.networks import Networks
from geovis_edge.video.pictures import Picture
from geovis_edge.video.stages import Stages

SHOP = Path("video", "store-aisle-detection.gif")


def shaken_runs(video: Path, runs: int, **options: Any) -> list[gv.Tracks]:
    """The video's tracks from the default networks, each time with other noise."""
    return [gv.read_video(video, networks=_Shaken(1000 + run), **options) for run in range(runs)]


class _Shaken(Networks):
    _plain = Networks(threads=1)

    def __init__(self, seed: int) -> None:
        super().__init__(threads=1)
        self._random = np.random.default_rng(seed)

    def stages(self, *choices: Any) -> Stages:
        stages = self._plain.stages(*choices)
        assert stages.detector

        def whole(picture: Picture, detect: Any = stages.detector.whole) -> Detections:
            found: Detections = detect(picture)
            return replace(found, boxes=self._random.normal(found.boxes))

        return replace(stages, detector=stages.detector._replace(whole=whole))


def shoppers(tracks: gv.Tracks) -> dict[Any, set[str]]:
    """Whom each id of the shop clip stands for. A model read their heads' places off the frames."""
    found: dict[Any, set[str]] = {}
    for frame in tracks:
        for person, joints in zip(
            np.asarray(frame.person_ids), np.asarray(frame.keypoints), strict=True
        ):
            x, y = joints[:5, :2].mean(0)
            name = "man" if x < 335 and y < 108 else "woman" if x > 345 and y < 122 else "passer-by"
            found.setdefault(person, set()).add(name)
    return found


def finds_the_reach(recognizer: gv.Recognizer, tracks: gv.Tracks) -> bool:
    """Whether the woman in the shop, and nobody else, reaches at 2 s."""
    names = shoppers(tracks)
    segments = (s for s in recognizer.recognize(tracks) if s.start < 2 < (s.end or 0))
    reaching = [names[s.id] for s in segments if s.entity == "person" and s.label == "reaching"]
    return reaching == [{"woman"}]


def main(data: Path, runs: int = 20, rate: float = 10) -> None:
    """Count the runs of the shop clip that go wrong."""
    clips = shaken_runs(data / SHOP, runs, rate=rate)
    ids = [shoppers(tracks).values() for tracks in clips]
    print("an id passes to another person:", sum(max(map(len, each)) > 1 for each in ids))
    print("not three ids:", sum(len(each) != 3 for each in ids))
    for model in ("tabletop", "tabletop-offline"):
        recognizer = gv.Recognizer(model)
        print(f"{model} misses the reach:", sum(not finds_the_reach(recognizer, t) for t in clips))


if __name__ == "__main__":
    typer.run(main)
