"""The INPUT of `run` and `convert`: one video, or the track files of one clip."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from geovis_edge.data.tracks import Tracks
from geovis_edge.errors import InputError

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
DetectorFile = Annotated[
    Path | None, typer.Option("--detector", help="An ONNX detector.", rich_help_panel=_VIDEO)
]
PoseFile = Annotated[
    Path | None, typer.Option("--pose", help="An ONNX pose network.", rich_help_panel=_VIDEO)
]
AppearanceName = Annotated[
    str | None,
    typer.Option(
        "--appearance",
        help="Add feature vectors: mobilenet, resnet50 or an ONNX file.",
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


def _parse_size(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX\u00d7,*]\s*(\d{1,9})\s*", text)
    if match is None:
        raise InputError(f'--size is a width and a height, such as 1920x1080, but is "{text}".')
    return int(match[1]), int(match[2])
