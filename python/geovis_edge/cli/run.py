"""geovis run"""

import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from geovis_edge.cli import inputs as options
from geovis_edge.cli.backend_options import Backend, Precision
from geovis_edge.cli.outputs import Force, check_outputs, check_unused, save
from geovis_edge.cli.tables import print_line, printable
from geovis_edge.cli.terminal import print_timeline
from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.data.zone import Zone
from geovis_edge.formats.timeline import write_timeline
from geovis_edge.formats.zones import read_zones
from geovis_edge.runtime.recognizer import DEFAULT_MODEL, Recognizer
from geovis_edge.video import VideoTracks

log = logging.getLogger(__name__)


def run(
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="INPUT...", help="A clip's tracks, a video, a URL or a webcam."),
    ],
    model: Annotated[str, typer.Option(help="A bundled model or a file.")] = DEFAULT_MODEL,
    zones: Annotated[Path | None, typer.Option(help="A zones file.")] = None,
    backend: Backend = "auto",
    precision: Precision = "auto",
    output: Annotated[Path | None, typer.Option(help="Write the timeline: .csv or .eaf.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the timeline.")] = None,
    overlay: Annotated[Path | None, typer.Option(help="Draw the labels on a video.")] = None,
    force: Force = False,
    fps: options.Fps = None,
    size: options.Size = None,
    skeleton: options.SkeletonName = None,
    detector: options.DetectorFile = None,
    pose: options.PoseFile = None,
    appearance: options.AppearanceName = None,
    models: options.ModelsFolder = None,
) -> None:
    """Tell who does what in a recording, or live until Ctrl-C."""
    check_outputs([*inputs, model, zones, detector, pose, appearance], output, overlay, plot=plot)
    recognizer = Recognizer(model, backend, precision=precision)
    card, areas = recognizer.card, read_zones(zones) if zones else []
    if not areas and not card.reads_objects and any(card.decoding.people.has_target):
        log.warning("This model finds use only at a zone. Give --zones; `geovis zones` finds them.")
    tracks = options.read_input(
        inputs,
        fps,
        size,
        skeleton,
        rate=card.rate,
        objects=card.reads_objects,
        detector=detector,
        pose=pose,
        appearance=appearance,
        models=models,
        strict=False,
    )
    if overlay:
        from geovis_edge.video.overlay import check_overlay, write_overlay

        check_overlay(overlay, tracks)
    video = tracks if isinstance(tracks, VideoTracks) else None
    if video is not None and video.live:
        if not force:
            check_unused(output)
        timeline = _follow(recognizer, video, areas)
    else:
        timeline = recognizer.recognize(tracks, areas)
    recording = inputs[0] if video is not None and not video.live else None
    if output:
        save(output, lambda path: write_timeline(timeline, path, recording), force)
    else:
        print_timeline(timeline)
    if plot:
        from geovis_edge.plots.figure import save_figure
        from geovis_edge.plots.timeline import plot_timeline

        save_figure(plot_timeline(timeline), plot)
    if overlay:
        save(overlay, lambda path: write_overlay(path, tracks, timeline, areas, recording), force)
    if video is not None:
        labels = printable(", ".join(card.person_labels))
        log.info("%s The model knows only these labels: %s.", video.status.summary(), labels)
        if video.status.error:
            raise video.status.error


def _follow(recognizer: Recognizer, camera: VideoTracks, zones: Sequence[Zone]) -> Timeline:
    """Print each person's segment as it ends, until the user stops."""
    open_stream = partial(recognizer.stream, camera.skeleton, camera.size, zones)
    stream, console = open_stream(), Console()
    segments: list[Segment] = []
    with suppress(KeyboardInterrupt):
        for frame in camera:
            if camera.status.online:
                ended = stream.push(frame).ended
            else:  # Nothing stays open while the camera is away.
                ended, stream = stream.close().ended, open_stream()
            segments += ended
            for s in ended:
                if s.entity == "person":
                    doing = s.label if s.target is None else f"{s.label} {s.target}"
                    print_line(console, f"{s.start:.1f} to {s.end:.1f}  person {s.id}  {doing}")
    return Timeline([*segments, *stream.close().ended])
