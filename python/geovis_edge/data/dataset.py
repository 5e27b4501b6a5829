"""Labelled clips, and the ways to split them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from geovis_edge._engine import TIME_TOLERANCE
from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.data.tracks import Tracks
from geovis_edge.data.zone import Zone
from geovis_edge.errors import InputError


@dataclass(frozen=True)
class Clip:
    """A recording with its labels."""

    name: str
    group: str
    """The subject or fold. Clips of one group are never on both sides of a split."""
    tracks: Tracks
    labels: Timeline
    zones: list[Zone] = field(default_factory=list)
    origins: Mapping[Segment, str] = field(default_factory=dict, repr=False)
    """The file and line of each label, for error messages."""

    def where(self, label: Segment) -> str:
        """Name a label's row."""
        return self.origins.get(label, f'clip "{self.name}"')

    def check_labels(self) -> None:
        """Refuse labels that give one person or object two rows at once."""
        for segments in self.labels.by_entity().values():
            for first, second in pairwise(s for s in segments if s.end != s.start):
                if first == second:
                    raise InputError(f"{self.where(second)}: repeats an earlier row. Delete one.")
                if first.end is None or round(first.end - second.start, 6) > TIME_TOLERANCE:
                    raise InputError(
                        f'{self.where(second)}: {second.entity} {second.id} starts "{second.label}"'
                        f' at {second.start} s, which overlaps "{first.label}" until {first.end} s'
                        f" ({self.where(first)}). Training needs one label at a time."
                    )


@dataclass(frozen=True)
class Split:
    """A fold by the names of its clips."""

    name: str
    train: frozenset[str]
    test: frozenset[str]


@dataclass(frozen=True)
class Dataset:
    """Clips, and the splits of `folds.csv` if there is one."""

    clips: list[Clip]
    splits: Sequence[Split] = ()

    @property
    def groups(self) -> list[str]:
        """The distinct groups, sorted."""
        return sorted({clip.group for clip in self.clips})

    def select(self, only: Iterable[str] = (), exclude: Iterable[str] = ()) -> "Dataset":
        """The clips of the groups in `only` (of all, if it is empty) that are not in `exclude`."""
        kept, dropped = self._known(only) or set(self.groups), self._known(exclude)
        if not (kept := kept - dropped):
            raise InputError(f"no clip is left without the groups {', '.join(sorted(dropped))}.")
        return Dataset([clip for clip in self.clips if clip.group in kept], self.splits)

    def folds(self) -> list["Fold"]:
        """The folds of `folds.csv`, or else one for each group, which it leaves out."""
        if not (folds := self.usable_folds()):
            raise InputError(
                "a fold needs clips to train on and others to test on,"
                f" but the only groups are: {', '.join(self.groups)}."
            )
        return folds

    def usable_folds(self) -> list["Fold"]:
        """Like `folds`, but empty where that refuses."""
        if self.splits:
            folds = [
                Fold(split.name, self._named(split.train), self._named(split.test))
                for split in self.splits
            ]
        else:
            folds = [
                Fold(group, self._where(group.__ne__), self._where(group.__eq__))
                for group in self.groups
            ]
        return [fold for fold in folds if fold.train.clips and fold.test.clips]

    def check_labels(self) -> None:
        """Refuse labels that are ambiguous for training."""
        for clip in self.clips:
            clip.check_labels()

    def _named(self, names: frozenset[str]) -> "Dataset":
        return Dataset([clip for clip in self.clips if clip.name in names])

    def _where(self, is_kept: Callable[[str], bool]) -> "Dataset":
        return Dataset([clip for clip in self.clips if is_kept(clip.group)])

    def _known(self, groups: Iterable[str]) -> set[str]:
        wanted = {groups} if isinstance(groups, str) else set(groups)
        if unknown := wanted.difference(self.groups):
            raise InputError(
                f'there is no group "{min(unknown)}". The groups are: {", ".join(self.groups)}.'
            )
        return wanted


@dataclass(frozen=True)
class Fold:
    """Clips to train on, and others to test on."""

    name: str
    train: Dataset
    test: Dataset
