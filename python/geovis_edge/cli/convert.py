"""geovis convert"""

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from geovis_edge.cli.inputs import (
    AppearanceName,
    DetectorName,
    Fps,
    ModelsFolder,
    Objects,
    PoseName,
    Rotate,
    Size,
    SkeletonName,
    Threads,
    parse_objects,
    read_input,
)
from geovis_edge.cli.outputs import Force, check_outputs, check_unused, save
from geovis_edge.cli.tables import printable
from geovis_edge.data.tracks import Tracks
from geovis_edge.errors import InputError
from geovis_edge.video import VideoTracks, is_video

_NAMES = "People's names"
_KINDS = {
    ".jsonl": "tracks",
    ".csv": "timeline",
    ".eaf": "timeline",
    ".json": "zones",
    "": "dataset",
}
_OUTPUTS = (
    "NAME.jsonl for tracks, .csv or .eaf for a timeline, .json for zones, a folder for a dataset"
)


def convert(
    inputs: Annotated[list[str], typer.Argument(help="A video, or other tools' files.")],
    output: Annotated[Path, typer.Option("--output", "-o", help=f"{_OUTPUTS}.")],
    force: Force = False,
    fps: Fps = None,
    size: Size = None,
    skeleton: SkeletonName = None,
    tier: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TIER[=NAME]",
            help="Keep this ELAN tier or BORIS subject, as NAME. May be repeated.",
            rich_help_panel=_NAMES,
        ),
    ] = None,
    person: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=ID,ID",
            help="Join these tracks under a name. May be repeated.",
            rich_help_panel=_NAMES,
        ),
    ] = None,
    places: Annotated[
        Path | None,
        typer.Option(
            help="Zones named after people: a track that stays in one takes its name.",
            rich_help_panel=_NAMES,
        ),
    ] = None,
    observation: Annotated[str | None, typer.Option(help="One of a BORIS export's.")] = None,
    video: Annotated[Path | None, typer.Option(help="For ELAN to open beside an .eaf.")] = None,
    rotate: Rotate = 0,
    objects: Objects = "auto",
    threads: Threads = None,
    detector: DetectorName = "auto",
    pose: PoseName = "auto",
    appearance: AppearanceName = None,
    models: ModelsFolder = None,
) -> None:
    """Turn a video, another tool's files or a public dataset into our files."""
    from geovis_edge.formats.dataset import write_dataset
    from geovis_edge.formats.elan import write_blank_elan
    from geovis_edge.formats.published import read_published_dataset
    from geovis_edge.formats.timeline import read_timeline, write_timeline
    from geovis_edge.formats.zones import read_layout, write_zones
    from geovis_edge.tracking.naming import name_segments

    kind = _kind_of(output, inputs)
    if kind != "dataset":
        check_outputs([*inputs, places, video, detector, pose, appearance], output)
    for option, value, fits in (
        ("--tier", tier, kind == "timeline"),
        ("--observation", observation, kind == "timeline"),
        ("--video", video, output.suffix.lower() == ".eaf"),
        ("--person", person, kind in ("timeline", "tracks")),
        ("--places", places, kind == "tracks"),
    ):
        if value and not fits:
            raise InputError(f"{option} does not apply to the {kind} output {output}.")
    if rotate and not is_video(inputs[0]):
        raise InputError("--rotate turns a video. For tracks, give it to `geovis run`.")
    ids = _parse_people(person or ())
    if kind == "tracks":
        tracks = read_input(
            inputs,
            fps,
            size,
            skeleton,
            rotate=rotate,
            objects=parse_objects(objects, True),
            threads=threads,
            detector=detector,
            pose=pose,
            appearance=appearance,
            models=models,
        )
        written = _convert_tracks(tracks, ids, places, output, force)
    elif kind == "blank":
        tracks = read_input(inputs)
        names = save(output, lambda path: write_blank_elan(tracks, path, video), force)
        written = f"a blank tier for each of {_listed(names)}"
    elif kind == "timeline":
        timeline = name_segments(
            read_timeline(inputs[0], _parse_tiers(tier or ()), observation), ids
        )
        save(output, lambda path: write_timeline(timeline, path, video), force)
        names = list(dict.fromkeys(id for _, id in timeline.by_entity()))
        written = f"{len(timeline)} segments of {_listed(names)}"
    elif kind == "zones":
        zones, areas = read_layout(inputs[0])
        save(output, lambda path: write_zones(zones, path, areas), force)
        written = f"the zones {_listed([zone.name for zone in zones])}"
    else:
        write_dataset(dataset := read_published_dataset(inputs[0]), output)
        written = f"{len(dataset.clips)} clips of {_listed(dataset.groups)}"
    print(printable(f"Wrote {output}: {written}."), file=sys.stderr)


def _kind_of(output: Path, inputs: Sequence[str]) -> str:
    kind = _KINDS.get(output.suffix.lower())
    if kind is None:
        raise InputError(f"--output is {_OUTPUTS}, but got {output}.")
    if (output.suffix.lower(), Path(inputs[0]).suffix.lower()) == (".eaf", ".jsonl"):
        kind = "blank"
    elif kind != "tracks" and is_video(inputs[0]):
        raise InputError(f"a video becomes tracks, in NAME.jsonl, but the output is {output}.")
    if kind != "tracks" and len(inputs) > 1:
        raise InputError(f"only tracks (.jsonl) merge several inputs, but the output is {output}.")
    return kind


def _convert_tracks(
    tracks: Tracks, ids: Mapping[str, list[str]], places: Path | None, output: Path, force: bool
) -> str:
    from geovis_edge.formats.tracks_jsonl import TrackWriter, write_tracks
    from geovis_edge.formats.zones import read_zones
    from geovis_edge.tracking.naming import name_people

    if isinstance(tracks, VideoTracks) and not force:
        check_unused(output, live=tracks.live)
    if isinstance(tracks, VideoTracks) and tracks.live:
        if ids or places:
            raise InputError("--person and --places need a whole recording. Record it first.")
        if force:
            output.write_bytes(b"")
        print("Recording. Ctrl-C ends it.", file=sys.stderr)
        with (
            TrackWriter(output, tracks.skeleton, tracks.size) as writer,
            suppress(KeyboardInterrupt),
        ):
            for frame in tracks:
                writer.write(frame)
        return tracks.status.summary().rstrip(".")
    if ids or places:
        tracks = name_people(tracks, ids, read_zones(places) if places else ())
    frames, people, objects = save(output, lambda path: write_tracks(tracks, path), force)
    return f"{frames} frames; people: {_listed(people)}; objects: {_listed(objects)}"


def _listed(names: Sequence[str], most: int = 12) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more or "none"


def _parse_people(options: Sequence[str]) -> dict[str, list[str]]:
    people: dict[str, list[str]] = {}
    for option in options:
        name, _, ids = map(str.strip, option.partition("="))
        if not name or not ids:
            raise InputError(f'--person is NAME=ID,ID such as Anna=3,7, but is "{option}".')
        people.setdefault(name, []).extend(filter(None, map(str.strip, ids.split(","))))
    return people


def _parse_tiers(options: Sequence[str]) -> dict[str, str | None]:
    pairs = (option.rsplit("=", 1) if "=" in option else (option, "") for option in options)
    return {tier: name or None for tier, name in pairs}
