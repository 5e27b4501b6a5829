"""The INPUT of `run` and `convert`: one video, or the track files of one clip."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from geovis_edge.data.tracks import Tracks
from geovis_edge.errors import InputError
from geovis_edge.video import NETWORK_NAMES

_FILES, _VIDEO = "Other tools' files", "Video"

Fps = Annotated[
    float | None,
    typer.Option(
        "--fps",
        help="Frames a second of a file that only numbers them; of a video, how many to analyse.",
        rich_help_panel=_FILES,
    ),
]
Size = Annotated[
    str | None,
    typer.Option("--size", metavar="WxH", help="The picture, in pixels.", rich_help_panel=_FILES),
]
SkeletonName = Annotated[
    str | None,
    typer.Option(
        "--skeleton",
        help="A layout such as coco17, or joint names with commas between them.",
        rich_help_panel=_FILES,
    ),
]


def _network(stage: str) -> Any:
    names = ", ".join(NETWORK_NAMES[stage])
    return typer.Option(f"--{stage}", help=f"{names}, or a file.", rich_help_panel=_VIDEO)


DetectorName = Annotated[str, _network("detector")]
PoseName = Annotated[str, _network("pose")]
AppearanceName = Annotated[str | None, _network("appearance")]
Objects = Annotated[
    str,
    typer.Option(
        "--objects",
        help="auto, none, all that hands handle, or COCO's classes such as cup,bottle.",
        rich_help_panel=_VIDEO,
    ),
]
Threads = Annotated[
    int | None, typer.Option("--threads", min=1, help="CPU threads to use.", rich_help_panel=_VIDEO)
]
Rotate = Annotated[
    int,
    typer.Option(
        "--rotate",
        help="Degrees clockwise that make the picture upright: 90, 180 or 270.",
        rich_help_panel=_VIDEO,
    ),
]
ModelsFolder = Annotated[
    Path | None,
    typer.Option("--models", help="Where the video networks are kept.", rich_help_panel=_VIDEO),
]


def read_input(
    inputs: Sequence[str],
    fps: float | None = None,
    size: str | None = None,
    skeleton: str | None = None,
    **video_options: Any,
) -> Tracks:
    """Read files, or a video with `video_options` for `read_video` and `fps` as its rate."""
    from geovis_edge.formats.tracks import read_tracks
    from geovis_edge.video import is_video, read_video

    if not any(map(is_video, inputs)):
        joints = skeleton.split(",") if skeleton and "," in skeleton else skeleton
        return read_tracks(*inputs, fps=fps, size=_parse_size(size), skeleton=joints)
    if len(inputs) > 1:
        raise InputError("a video must be the only input. Convert it first, then merge the files.")
    if fps is not None:
        video_options["rate"] = fps
    return read_video(inputs[0], **video_options)


def parse_objects(text: str, auto: bool) -> bool | list[str]:
    """`--objects` as `read_video` takes it."""
    words = {"auto": auto, "all": True, "none": False}
    return words.get(text.strip().lower(), [name.strip() for name in text.split(",")])


def _parse_size(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX\u00d7,*]\s*(\d{1,9})\s*", text)
    if match is None:
        raise InputError(f'--size is a width and a height, such as 1920x1080, but is "{text}".')
    return int(match[1]), int(match[2])
