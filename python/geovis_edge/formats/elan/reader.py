"""Reading ELAN's tiers as segments."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from geovis_edge.data.timeline import Entity, Segment
from geovis_edge.errors import InputError
from geovis_edge.formats.elan.writer import NOTE_TYPE, OBJECT_TYPE, ORIGIN_PROPERTY, TARGET_TYPE
from geovis_edge.formats.spreadsheet import id_from_name
from geovis_edge.formats.text import read_xml, xml_number

_ALIGNED, _REFERRING = "ANNOTATION/ALIGNABLE_ANNOTATION", "ANNOTATION/REF_ANNOTATION"

_Spans = dict[str, tuple[float, float]]


def read_elan(path: Path) -> dict[str, list[Segment]]:
    """Each tier's annotations that have a text. The id is the tier's participant, or its name."""
    root = read_xml(path, "ANNOTATION_DOCUMENT")
    origin = _origin(root, path)
    spans = _aligned_spans(root, path)
    _add_referring_spans(root, spans, path)
    targets = {
        annotation.get("ANNOTATION_REF"): id_from_name(_text(annotation))
        for annotation in root.iterfind(f"TIER[@LINGUISTIC_TYPE_REF='{TARGET_TYPE}']/{_REFERRING}")
        if _text(annotation)
    }
    tiers: dict[str, list[Segment]] = {}
    for tier in root.iterfind("TIER"):
        name, kind = tier.get("TIER_ID", ""), tier.get("LINGUISTIC_TYPE_REF")
        if kind in (TARGET_TYPE, NOTE_TYPE):
            continue
        entity: Entity = "object" if kind == OBJECT_TYPE else "person"
        id = id_from_name(tier.get("PARTICIPANT", "").strip() or name)
        segments = tiers.setdefault(name, [])
        for annotation in (*tier.iterfind(_ALIGNED), *tier.iterfind(_REFERRING)):
            key = annotation.get("ANNOTATION_ID", "")
            start, end = (round(origin + time / 1000, 6) for time in spans[key])
            if label := _text(annotation):
                segments.append(Segment(entity, id, start, end, label, targets.get(key)))
    return tiers


def _text(annotation: Element) -> str:
    return annotation.findtext("ANNOTATION_VALUE", "").strip()


def _origin(root: Element, path: Path) -> float:
    """The time of the video, or of our recording, at which the annotations' clock starts."""
    if (units := root.find("HEADER[@TIME_UNITS]")) is not None and (
        unit := units.get("TIME_UNITS")
    ) != "milliseconds":
        raise InputError(f'{path}: expected times in milliseconds, but they are in "{unit}".')
    media = root.find("HEADER/MEDIA_DESCRIPTOR")
    offset = 0.0
    if media is not None and media.get("TIME_ORIGIN"):
        offset = xml_number(media, "TIME_ORIGIN", path) / 1000
    ours = root.findtext(f"HEADER/PROPERTY[@NAME='{ORIGIN_PROPERTY}']", "0")
    return offset + xml_number(Element("PROPERTY", {ORIGIN_PROPERTY: ours}), ORIGIN_PROPERTY, path)


def _aligned_spans(root: Element, path: Path) -> _Spans:
    times = {
        slot.get("TIME_SLOT_ID", ""): xml_number(slot, "TIME_VALUE", path)
        for slot in root.iterfind("TIME_ORDER/TIME_SLOT[@TIME_VALUE]")
    }
    spans: _Spans = {}
    for tier in root.iterfind("TIER"):
        slots = {
            each.get("ANNOTATION_ID", ""): (
                each.get("TIME_SLOT_REF1", ""),
                each.get("TIME_SLOT_REF2", ""),
            )
            for each in tier.iterfind(_ALIGNED)
        }
        times.update(list(_spread_evenly(dict(slots.values()), times)))
        for key, (first, last) in slots.items():
            if first not in times or last not in times or times[last] < times[first]:
                raise InputError(
                    f'{path}: annotation {key} on tier "{tier.get("TIER_ID")}" needs a start and'
                    " a later end. Align it in ELAN."
                )
            spans[key] = times[first], times[last]
    return spans


def _spread_evenly(
    following: dict[str, str], times: dict[str, float]
) -> Iterator[tuple[str, float]]:
    """Times for the unaligned slots of a subdivision, as ELAN draws them."""
    for first in [slot for slot in following if slot in times]:
        chain = [first, following.pop(first)]
        while chain[-1] not in times and chain[-1] in following:
            chain.append(following.pop(chain[-1]))
        if len(chain) > 2 and chain[-1] in times:
            spread = np.linspace(times[first], times[chain[-1]], len(chain)).tolist()
            yield from zip(chain, spread, strict=True)


def _add_referring_spans(root: Element, spans: _Spans, path: Path) -> None:
    """Annotations that refer to one parent share its time evenly."""
    children: dict[str, list[list[str]]] = {}
    for tier in root.iterfind("TIER"):
        siblings: dict[str, list[str]] = {}
        for each in tier.iterfind(_REFERRING):
            parent = each.get("ANNOTATION_REF", "")
            siblings.setdefault(parent, []).append(each.get("ANNOTATION_ID", ""))
        for parent, keys in siblings.items():
            children.setdefault(parent, []).append(keys)
    timed = list(spans)
    for parent in timed:
        start, end = spans[parent]
        for keys in children.pop(parent, ()):
            step = (end - start) / len(keys)
            spans.update(
                {key: (start + i * step, start + (i + 1) * step) for i, key in enumerate(keys)}
            )
            timed += keys
    for parent, (keys, *_) in children.items():
        raise InputError(f"{path}: annotation {keys[0]} refers to {parent}, which has no time.")
