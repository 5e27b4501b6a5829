"""Writing a timeline for ELAN: a tier for each person and object, and under it one for targets."""

import math
import mimetypes
import os
import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timezone
from itertools import count
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.errors import InputError
from geovis_edge.formats.atomic import PathLike, atomic_output

PERSON_TYPE, OBJECT_TYPE, TARGET_TYPE = "geovis-person", "geovis-object", "geovis-target"
ORIGIN_PROPERTY = "geovis-origin"

_LATEST_SECONDS = 2**31 // 1000
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_DOCUMENT = {
    "AUTHOR": "",
    "FORMAT": "3.0",
    "VERSION": "3.0",
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}


def write_elan(timeline: Timeline, path: PathLike, video: PathLike | None = None) -> None:
    """Write times to the millisecond, without confidences. ELAN opens `video` beside them."""
    times = [time for segment in timeline for time in (segment.start, segment.end or 0.0)]
    # ELAN counts from zero, so Unix times are moved there, and moved back on reading.
    fits = all(0 <= time < _LATEST_SECONDS for time in times)
    origin = 0 if fits else math.floor(min(segment.start for segment in timeline))
    if max(times, default=0) - origin >= _LATEST_SECONDS:
        raise InputError(f"an .eaf file spans at most {_LATEST_SECONDS // 86400} days. Write CSV.")
    now = datetime.now(timezone.utc).isoformat(timespec="seconds")
    root = Element("ANNOTATION_DOCUMENT", _DOCUMENT, DATE=now)
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    order = SubElement(root, "TIME_ORDER")
    numbers = count(1)
    for name, segments in _tiers(timeline):
        _add_tier(root, order, name, segments, origin, numbers)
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


def _tiers(timeline: Timeline) -> Iterator[tuple[str, list[Segment]]]:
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
            yield f"{entity}{index + 1 if index else ''} {id}", layer


def _add_tier(
    root: Element,
    order: Element,
    name: str,
    segments: Sequence[Segment],
    origin: int,
    numbers: Iterator[int],
) -> None:
    is_person = segments[0].entity == "person"
    about = {"PARTICIPANT": _checked(segments[0].id)}
    kind = PERSON_TYPE if is_person else OBJECT_TYPE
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
    if is_person or len(targets):
        root.append(targets)


def _annotate(tier: Element, tag: str, attributes: dict[str, str], value: object) -> None:
    annotation = SubElement(SubElement(tier, "ANNOTATION"), tag, attributes)
    SubElement(annotation, "ANNOTATION_VALUE").text = _checked(value)


def _checked(value: object) -> str:
    if _NOT_IN_XML.search(text := str(value)):
        raise InputError(f"{text!r} has a control character, which an .eaf file cannot hold.")
    return text


def _add_types(root: Element) -> None:
    for kind in (PERSON_TYPE, OBJECT_TYPE):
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
