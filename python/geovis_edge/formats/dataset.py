"""A dataset folder: `NAME.jsonl` and `NAME.csv` for each clip, `clips.csv` and `folds.csv`."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from geovis_edge.data.dataset import Clip, Dataset, Split
from geovis_edge.data.timeline import Timeline
from geovis_edge.data.zone import Zone
from geovis_edge.errors import InputError
from geovis_edge.formats.atomic import PathLike, atomic_folder
from geovis_edge.formats.spreadsheet import name_to_cell, write_table
from geovis_edge.formats.table import Row, Table, keyword
from geovis_edge.formats.timeline import write_timeline
from geovis_edge.formats.timeline_csv import read_timeline_csv
from geovis_edge.formats.tracks_jsonl import read_tracks_jsonl, write_tracks
from geovis_edge.formats.zones import read_zones, write_zones


def read_dataset(folder: PathLike) -> Dataset:
    """Read the labels and zones of each clip. Tracks stay on disk until they are iterated."""
    root = Path(folder)
    if not root.is_dir():
        raise InputError(
            f"{root}: a dataset is a folder with NAME.jsonl and NAME.csv for each clip."
        )
    files = {path.stem: path for path in sorted(root.glob("[!.]*.jsonl"))}
    if not files:
        raise InputError(f"{root} holds no clips: expected NAME.jsonl and NAME.csv for each.")
    listed = _read_listing(root / "clips.csv", files)
    clips = [_read_clip(path, listed.get(name)) for name, path in files.items()]
    labels = ((label.label, clip.where(label)) for clip in clips for label in clip.labels)
    for slip in _slips(labels):
        logging.getLogger(__name__).warning("%s They count as two classes.", slip)
    return Dataset(clips, _read_splits(root / "folds.csv", files))


def write_dataset(dataset: Dataset, folder: PathLike) -> None:
    """Write a new folder, with `clips.csv`, and with `folds.csv` if the clips allow a fold."""
    with atomic_folder(folder) as draft:
        listing = []
        for clip in dataset.clips:
            tracks, zones = draft / f"{clip.name}.jsonl", f"{clip.name}.zones.json"
            is_hidden_or_taken = clip.name in ("", "clips", "folds") or clip.name[0] == "."
            if is_hidden_or_taken or tracks.stem != clip.name or tracks.exists():
                raise InputError(
                    f'a clip needs a file name of its own, which "{clip.name}" is not.'
                )
            write_tracks(clip.tracks, tracks)
            write_timeline(clip.labels, tracks.with_suffix(".csv"))
            if clip.zones:
                write_zones(clip.zones, draft / zones)
            listing.append((clip.name, clip.group, zones if clip.zones else ""))
        _write_names(draft / "clips.csv", ("clip", "group", "zones"), listing)
        roles = [
            (fold.name, clip.name, role)
            for fold in dataset.usable_folds()
            for role, side in (("train", fold.train), ("test", fold.test))
            for clip in side.clips
        ]
        if roles:
            _write_names(draft / "folds.csv", ("fold", "clip", "role"), roles)


def _write_names(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    write_table(path, header, ([name_to_cell(name) for name in row] for row in rows))


def _read_clip(path: Path, row: Row | None) -> Clip:
    labels = path.with_suffix(".csv")
    if not labels.is_file():
        raise InputError(f"{path} has no labels: expected {labels.name} beside it.")
    rows = list(read_timeline_csv(labels))
    return Clip(
        path.stem,
        row.name("group") if row else path.stem,
        read_tracks_jsonl(path),
        Timeline(segment for segment, _ in rows),
        _read_zones(row) if row else [],
        dict(rows),
    )


def _read_zones(row: Row) -> list[Zone]:
    if not row["zones"].strip():
        return []
    path = row.table.path.parent / row.name("zones").replace("\\", "/")
    if not path.is_file():
        raise InputError(f"{row.where}: there is no zones file {path}.")
    return read_zones(path)


def _read_listing(path: Path, files: Mapping[str, Path]) -> dict[str, Row]:
    if not path.exists():
        return {}
    listed: dict[str, Row] = {}
    for row in Table.with_columns(path, ("clip", "group")):
        name = _clip_name(row, files)
        if listed.setdefault(name, row) is not row:
            raise InputError(f'{row.where}: clip "{name}" is on line {listed[name].line} too.')
    # Two spellings of one subject would put that person on both sides of a fold.
    for slip in _slips((row.name("group"), row.where) for row in listed.values()):
        raise InputError(f"{slip} Spell a group one way.")
    if unlisted := [name for name in files if name not in listed]:
        raise InputError(
            f'{path} has no row for clip "{unlisted[0]}" ({len(unlisted)} missing in all).'
            " Give each clip a group, or move it out of the folder."
        )
    return listed


def _slips(names: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Word each name, given with its place, that is an earlier one in another spelling."""
    spellings: dict[str, str] = {}
    for name, where in dict(names).items():
        if (first := spellings.setdefault(keyword(name), name)) != name:
            yield f'{where}: "{name}" looks like "{first}".'


def _read_splits(path: Path, files: Mapping[str, Path]) -> list[Split]:
    if not path.exists():
        return []
    folds: dict[str, dict[str, str]] = {}
    rows = list(Table.with_columns(path, ("fold", "clip", "role")))
    for slip in _slips((row.name("fold"), row.where) for row in rows):
        raise InputError(f"{slip} Spell a fold one way.")
    for row in rows:
        fold, name, role = row.name("fold"), _clip_name(row, files), keyword(row.name("role"))
        if role not in ("train", "test"):
            raise InputError(f'{row.where}: "role" must be train or test, but is "{role}".')
        if folds.setdefault(fold, {}).setdefault(name, role) != role:
            raise InputError(f'{row.where}: fold "{fold}" both trains and tests on "{name}".')
    splits = []
    for fold, roles in folds.items():
        train = frozenset(name for name, role in roles.items() if role == "train")
        if not train or len(train) == len(roles):
            raise InputError(f'{path}: fold "{fold}" needs both train and test rows.')
        splits.append(Split(fold, train, frozenset(roles) - train))
    return splits


def _clip_name(row: Row, files: Mapping[str, Path]) -> str:
    name = row.name("clip")
    if name in files:
        return name
    # A spreadsheet saves the clip 01 as 1, and people type the file's name.
    typed = keyword(name).removesuffix(".jsonl").lstrip("0")
    matches = [known for known in files if keyword(known).lstrip("0") == typed]
    if len(matches) != 1:
        hint = " If a spreadsheet made a date of it, type the name after an apostrophe."
        raise InputError(
            f'{row.where}: there is no clip "{name}": expected {name}.jsonl.'
            + (hint if name.isdigit() or name_to_cell(name) != name else "")
        )
    return matches[0]
