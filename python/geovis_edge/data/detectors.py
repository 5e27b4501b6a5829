"""A frame's fields from the results of Ultralytics and supervision, which are not imported."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geovis_edge.errors import InputError

_PERSON_NAMES = ("person", "people", "pedestrian", "human", "man", "woman", "child", "worker")


def is_person(name: str | None) -> bool:
    """Whether a detector's class is a person."""
    return name is not None and name.strip().lower() in _PERSON_NAMES


def ultralytics_fields(results: Iterable[Any]) -> dict[str, Any]:
    """Results with keypoints give people; the others give objects."""
    fields: dict[str, list[Any]] = {}
    for result in (each for given in results for each in _of_one_picture(given)):
        if not hasattr(result, "boxes") or result.boxes is None:
            raise InputError(
                f"expected Ultralytics Results with boxes, not {type(result).__name__}."
            )
        boxes = _array(result.boxes.xyxy)
        if not len(boxes):
            continue
        ids = _ids(result.boxes.id, len(boxes))
        if getattr(result, "keypoints", None) is not None:
            found = {"keypoints": list(_array(result.keypoints.data)), "person_ids": ids}
        else:
            found = _objects(boxes, ids, _names(_array(result.boxes.cls), result.names))
        for name, rows in found.items():
            fields.setdefault(name, []).extend(rows)
    return {k: np.array(v) if k in ("keypoints", "boxes") else v for k, v in fields.items() if v}


def supervision_fields(
    detections: Any,
    keypoints: Any,
    person_ids: Any,
    class_names: Mapping[int, str] | Sequence[str] | None,
) -> dict[str, Any]:
    """Detections give objects, and the ids of the skeletons in `keypoints`."""
    if hasattr(detections, "xy"):
        detections, keypoints = keypoints, detections
    boxes = np.empty((0, 4)) if detections is None else _array(detections.xyxy)
    ids = _ids(detections.tracker_id, len(boxes)) if len(boxes) else []
    names = _class_names(detections, class_names) if len(boxes) else []
    fields: dict[str, Any] = _objects(boxes, ids, names)
    fields["boxes"] = np.array(fields["boxes"], np.float32).reshape(-1, 4)
    if keypoints is not None and len(joints := _array(keypoints.xy)):
        # Newer releases renamed `confidence`.
        name = "keypoint_confidence" if hasattr(keypoints, "keypoint_confidence") else "confidence"
        confidence, visible = getattr(keypoints, name, None), getattr(keypoints, "visible", None)
        joints = joints[..., :2]
        if visible is not None:
            joints = np.where(_array(visible)[..., None], joints, np.nan)
        if confidence is not None:
            joints = np.dstack([joints, _array(confidence)])
        if person_ids is None:
            people = [row for row, name in enumerate(names) if is_person(name)]
            person_ids = _ids_of_boxes_around(joints, boxes[people], [ids[row] for row in people])
        fields |= {"keypoints": joints, "person_ids": person_ids}
    return fields


def _of_one_picture(given: Any) -> list[Any]:
    """A model answers with a list, even for one picture."""
    if isinstance(given, list) and len(given) > 1:
        raise InputError(f"expected the results of one picture, but got a list of {len(given)}.")
    return given if isinstance(given, list) else [] if given is None else [given]


def _array(values: Any) -> NDArray[Any]:
    return np.asarray(values.cpu() if hasattr(values, "cpu") else values)


def _ids(ids: Any, count: int) -> list[Any]:
    return [None] * count if ids is None else [int(id) for id in _array(ids)]


def _names(classes: Iterable[Any], names: Mapping[int, str] | Sequence[str]) -> list[str]:
    try:
        return [names[int(number)] for number in classes]
    except LookupError as error:
        raise InputError(f"names lacks a class of {sorted(set(map(int, classes)))}.") from error


def _class_names(detections: Any, names: Mapping[int, str] | Sequence[str] | None) -> list[str]:
    if names is not None and detections.class_id is not None:
        return _names(detections.class_id, names)
    if "class_name" in getattr(detections, "data", {}):
        return [str(name) for name in detections.data["class_name"]]
    raise InputError(
        "the detections have no class names, so people cannot be told from objects."
        ' Give class ids and names={0: "person", ...}.'
    )


def _objects(boxes: NDArray[Any], ids: list[Any], names: list[str]) -> dict[str, list[Any]]:
    rows = [row for row, name in enumerate(names) if not is_person(name)]
    return {
        "boxes": list(boxes[rows]),
        "object_ids": [ids[row] for row in rows],
        "object_names": [names[row] for row in rows],
    }


def _ids_of_boxes_around(joints: NDArray[Any], boxes: NDArray[Any], ids: list[Any]) -> list[Any]:
    """Match by place, since a tracker drops and reorders detections."""
    points = np.where(joints[..., :2].any(axis=2, keepdims=True), joints[..., :2], np.nan)
    low, high = np.fmin.reduce(points, axis=1)[:, None], np.fmax.reduce(points, axis=1)[:, None]
    middle = (low + high) / 2
    inside = ((boxes[:, :2] <= middle) & (middle <= boxes[:, 2:])).all(axis=2)
    misfit = (abs(low - boxes[:, :2]) + abs(high - boxes[:, 2:])).sum(axis=2)
    owners: dict[int, int] = {}
    for person, box in np.argwhere(inside)[np.argsort(misfit[inside], kind="stable")].tolist():
        if person not in owners and box not in owners.values():
            owners[person] = box
    return [ids[owners[person]] if person in owners else None for person in range(len(joints))]
