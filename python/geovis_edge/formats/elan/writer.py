"""Writing a timeline for ELAN: a tier for each person and object, and under it one for targets."""

import math
import mimetypes
import os
import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timezone
from itertools import count
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from msgspec.structs import replace

from geovis_edge.data.frame import Id, is_tracked
from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.data.tracks import Tracks
from geovis_edge.errors import InputError
from geovis_edge.formats.atomic import PathLike, atomic_output

PERSON_TYPE, OBJECT_TYPE, TARGET_TYPE = "geovis-person", "geovis-object", "geovis-target"
NOTE_TYPE = "geovis-note"
"""Of tiers that help whoever labels, and hold no labels."""
ORIGIN_PROPERTY = "geovis-origin"

_LATEST_SECONDS = 2**31 // 1000
_UNSURE_SHARE = 0.2
_BRIEFEST_STAY = 1.0
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_DOCUMENT = {
    "AUTHOR": "",
    "FORMAT": "3.0",
    "VERSION": "3.0",
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}


class _Tier(NamedTuple):
    name: str
    kind: str
    id: Id
    segments: Sequence[Segment]


def write_elan(timeline: Timeline, path: PathLike, video: PathLike | None = None) -> None:
    """Write times to the millisecond. Of the confidences, a tier marks people's lowest."""
    rated = [s for s in timeline if s.entity == "person" and s.confidence is not None]
    rated.sort(key=lambda segment: segment.confidence or 0)
    unsure = rated[: round(_UNSURE_SHARE * len(rated))]
    notes = Timeline(replace(s, label=f"{s.confidence:.0%} sure", target=None) for s in unsure)
    _write([*_tiers(timeline), *_note_tiers("unsure of", notes)], path, video)


def write_blank_elan(tracks: Tracks, path: PathLike, video: PathLike | None = None) -> list[str]:
    """Write an empty tier for each person, to label in, and say who they are.

    Another tier shows when each is in view. Tracks of under a second are left out.
    """
    firsts: dict[Id, float] = {}
    lasts: dict[Id, float] = {}
    for chunk in tracks.chunks():
        times = chunk.times[chunk.people.frame_of_rows()].tolist()
        for id, time in zip(chunk.people.ids, times, strict=True):
            if id is not None and is_tracked(id):
                firsts.setdefault(id, time)
                lasts[id] = time
    stays = Timeline(
        Segment("person", id, first, lasts[id], f"person {id}")
        for id, first in firsts.items()
        if lasts[id] - first >= _BRIEFEST_STAY
    )
    if not stays:
        raise InputError(
            f"{tracks.source}: nobody is tracked for a second, so none can be labelled."
        )
    blank = [_Tier(f"person {stay.id}", PERSON_TYPE, stay.id, ()) for stay in stays]
    _write([*blank, *_note_tiers("in view:", stays)], path, video)
    return [str(stay.id) for stay in stays]


def _write(tiers: Sequence[_Tier], path: PathLike, video: PathLike | None) -> None:
    times = [time for tier in tiers for s in tier.segments for time in (s.start, s.end or 0.0)]
    # ELAN counts from zero, so Unix times are moved there, and moved back on reading.
    fits = all(0 <= time < _LATEST_SECONDS for time in times)
    origin = 0 if fits else math.floor(min(times))
    if max(times, default=0) - origin >= _LATEST_SECONDS:
        raise InputError(f"an .eaf file spans at most {_LATEST_SECONDS // 86400} days. Write CSV.")
    now = datetime.now(timezone.utc).isoformat(timespec="seconds")
    root = Element("ANNOTATION_DOCUMENT", _DOCUMENT, DATE=now)
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    order = SubElement(root, "TIME_ORDER")
    numbers = count(1)
    for tier in tiers:
        _add_tier(root, order, tier, origin, numbers)
    order[:] = sorted(order, key=lambda slot: int(slot.attrib["TIME_VALUE"]))
    if video is not None:
        SubElement(header, "MEDIA_DESCRIPTOR", _media(Path(video), Path(path).parent))
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(next(numbers) - 1)
    if origin:
        SubElement(header, "PROPERTY", NAME=ORIGIN_PROPERTY).text = str(origin)
    _add_types(root)
    indent(root)
    with atomic_output(path) as draft:
        ElementTree(root).write(draft, encoding="UTF-8", xml_declaration=True)


def _media(video: Path, folder: Path) -> dict[str, str]:
    """Plain paths: ELAN calls them URLs, but does not decode %20."""
    video = video.parent.resolve() / video.name
    relative = os.path.relpath(video, folder.resolve())
    return {
        "MEDIA_URL": _checked(f"file://{video}"),
        "RELATIVE_MEDIA_URL": relative if relative.startswith("../") else f"./{relative}",
        "MIME_TYPE": mimetypes.guess_type(video)[0] or "video/*",
    }


def _tiers(timeline: Timeline) -> Iterator[_Tier]:
    """A tier holds no overlaps, so an entity with some gets further tiers."""
    for (entity, id), segments in timeline.by_entity().items():
        layers: list[list[Segment]] = []
        for segment in segments:
            start = round(segment.start, 3)
            layer = next((each for each in layers if round(each[-1].end or 0, 3) <= start), None)
            if layer is None:
                layers.append(layer := [])
            layer.append(segment)
        for index, layer in enumerate(layers):
            kind = PERSON_TYPE if entity == "person" else OBJECT_TYPE
            yield _Tier(f"{entity}{index + 1 if index else ''} {id}", kind, id, layer)


def _note_tiers(about: str, notes: Timeline) -> Iterator[_Tier]:
    return (t._replace(name=f"{about} {t.name}", kind=NOTE_TYPE) for t in _tiers(notes))


def _add_tier(
    root: Element, order: Element, contents: _Tier, origin: int, numbers: Iterator[int]
) -> None:
    name, kind, id, segments = contents
    about = {"PARTICIPANT": _checked(id)}
    tier = SubElement(root, "TIER", about, TIER_ID=name, LINGUISTIC_TYPE_REF=kind)
    targets = Element(
        "TIER", about, TIER_ID=f"target of {name}", LINGUISTIC_TYPE_REF=TARGET_TYPE, PARENT_REF=name
    )
    for segment in segments:
        key = f"a{next(numbers)}"
        slots = {}
        for side, time in enumerate((segment.start, segment.end or 0.0), 1):
            slot = slots[f"TIME_SLOT_REF{side}"] = f"ts{len(order) + 1}"
            value = str(round((time - origin) * 1000))
            SubElement(order, "TIME_SLOT", TIME_SLOT_ID=slot, TIME_VALUE=value)
        _annotate(tier, "ALIGNABLE_ANNOTATION", {"ANNOTATION_ID": key, **slots}, segment.label)
        if segment.target is not None:
            link = {"ANNOTATION_ID": f"a{next(numbers)}", "ANNOTATION_REF": key}
            _annotate(targets, "REF_ANNOTATION", link, segment.target)
    if kind == PERSON_TYPE or len(targets):
        root.append(targets)


def _annotate(tier: Element, tag: str, attributes: dict[str, str], value: object) -> None:
    annotation = SubElement(SubElement(tier, "ANNOTATION"), tag, attributes)
    SubElement(annotation, "ANNOTATION_VALUE").text = _checked(value)


def _checked(value: object) -> str:
    if _NOT_IN_XML.search(text := str(value)):
        raise InputError(f"{text!r} has a control character, which an .eaf file cannot hold.")
    return text


def _add_types(root: Element) -> None:
    for kind in (PERSON_TYPE, OBJECT_TYPE, NOTE_TYPE):
        SubElement(root, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID=kind, TIME_ALIGNABLE="true")
    stereotype = "Symbolic_Association"
    SubElement(
        root,
        "LINGUISTIC_TYPE",
        LINGUISTIC_TYPE_ID=TARGET_TYPE,
        TIME_ALIGNABLE="false",
        CONSTRAINTS=stereotype,
    )
    SubElement(root, "CONSTRAINT", STEREOTYPE=stereotype, DESCRIPTION="One for each parent")
