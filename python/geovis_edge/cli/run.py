"""geovis run"""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from geovis_edge.cli import inputs as options
from geovis_edge.cli.backend_options import Backend, Precision
from geovis_edge.cli.live import follow
from geovis_edge.cli.outputs import Force, check_outputs, check_unused, save
from geovis_edge.cli.tables import printable
from geovis_edge.cli.terminal import print_events, print_timeline
from geovis_edge.data.tracks import Tracks
from geovis_edge.formats.events import write_events
from geovis_edge.formats.timeline import write_timeline
from geovis_edge.formats.zones import read_layout
from geovis_edge.runtime.events import Events
from geovis_edge.runtime.recognizer import DEFAULT_MODEL, Recognizer
from geovis_edge.video import RATE, VideoTracks, is_video
from geovis_edge.video.replay import Replay

PEOPLE_MODEL = "lobby"

log = logging.getLogger(__name__)


def run(
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="INPUT...", help="A clip's tracks, a video, a URL or a webcam."),
    ],
    model: Annotated[
        str | None,
        typer.Option(
            help="A bundled model or a file.",
            show_default=f"{PEOPLE_MODEL}, or {DEFAULT_MODEL} with objects",
        ),
    ] = None,
    zones: Annotated[Path | None, typer.Option(help="A file of zones and areas.")] = None,
    rules: Annotated[Path | None, typer.Option(help="Rules to add to the model's own.")] = None,
    backend: Backend = "auto",
    precision: Precision = "auto",
    output: Annotated[Path | None, typer.Option(help="Write the timeline: .csv or .eaf.")] = None,
    events: Annotated[Path | None, typer.Option(help="Write the events, as CSV.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the timeline.")] = None,
    overlay: Annotated[Path | None, typer.Option(help="Draw the labels on a video.")] = None,
    force: Force = False,
    fps: options.Fps = None,
    size: options.Size = None,
    skeleton: options.SkeletonName = None,
    rotate: options.Rotate = 0,
    objects: options.Objects = "auto",
    threads: options.Threads = None,
    detector: options.DetectorName = "auto",
    pose: options.PoseName = "auto",
    appearance: options.AppearanceName = None,
    models: options.ModelsFolder = None,
) -> None:
    """Tell who does what in a recording, or live until Ctrl-C."""
    given = [*inputs, model, zones, rules, detector, pose, appearance]
    check_outputs(given, output, events, overlay, plot=plot)
    surfaces, areas = read_layout(zones) if zones else ([], [])
    read = partial(options.read_input, inputs, fps, size, skeleton)
    load = partial(Recognizer, backend=backend, precision=precision)
    if any(map(is_video, inputs)):
        recognizer = load(model or _default_model(bool(options.parse_objects(objects, False))))
        tracks = read(
            rate=max(recognizer.card.rate, RATE),  # so that `convert` gives the same tracks
            objects=options.parse_objects(objects, recognizer.card.reads_objects),
            threads=threads,
            rotate=rotate,
            detector=detector,
            pose=pose,
            appearance=appearance,
            models=models,
            strict=False,
        )
        rotate = 0  # The pictures were turned, so their tracks are upright.
    else:
        tracks, has_objects = (read(), False) if model else _look_for_objects(read())
        recognizer = load(model or _default_model(has_objects), threads=threads or 1)
    card = recognizer.card
    if not surfaces and not card.reads_objects and any(card.decoding.people.has_target):
        log.warning("This model finds use only at a zone. Give --zones; `geovis zones` finds them.")
    machine = None
    if events or rules:
        view = (tracks.skeleton, tracks.size)
        machine = Events.of(recognizer, *view, surfaces, rules or (), areas=areas, rotate=rotate)
    if overlay:
        from geovis_edge.video.overlay import check_overlay, write_overlay

        check_overlay(overlay, tracks)

    video = tracks if isinstance(tracks, VideoTracks) else None
    if video is not None and not force:
        check_unused(output, events, overlay, live=video.live)
    if video is not None and video.live:
        open_stream = partial(recognizer.stream, video.skeleton, video.size, surfaces)
        timeline, found = follow(video, open_stream, machine)
    else:
        if machine:
            machine.check_recording()
        timeline = recognizer.recognize(tracks, surfaces, rotate=rotate)
        found = machine.in_timeline(timeline, tracks) if machine else []

    recording = inputs[0] if video is not None and not video.live else None
    if output:
        save(output, lambda path: write_timeline(timeline, path, recording), force)
    if events:
        save(events, partial(write_events, found), force)
    if not output:
        print_timeline(timeline)
    if rules and not events:
        print_events(found)
    if plot:
        from geovis_edge.plots.figure import save_figure
        from geovis_edge.plots.timeline import plot_timeline

        save_figure(plot_timeline(timeline), plot)
    if overlay:
        save(overlay, lambda to: write_overlay(to, tracks, timeline, surfaces, recording), force)
    if video is not None:
        labels = printable(", ".join(card.person_labels))
        log.info("%s The model knows only these labels: %s.", video.status.summary(), labels)
        if video.status.error:
            raise video.status.error


def _default_model(has_objects: bool) -> str:
    if has_objects:
        return DEFAULT_MODEL
    log.info('Using the model "%s", which needs no objects. --model chooses another.', PEOPLE_MODEL)
    return PEOPLE_MODEL


def _look_for_objects(tracks: Tracks) -> tuple[Tracks, bool]:
    """To find none takes a whole pass, which is kept so that the file is parsed only once."""
    replay = Replay(tracks.chunks)
    has_objects = any(chunk.objects.ids for chunk in replay())
    return tracks if has_objects else replace(tracks, chunks=replay), has_objects
