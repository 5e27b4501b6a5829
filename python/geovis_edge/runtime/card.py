"""A model's card: the one metadata entry of its file."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from geovis_edge import _engine
from geovis_edge.data.rule import Rule

FORMAT_VERSION = 1
FEATURE_VERSION = 1
MOST_CLASSES = 1000

Slots = Annotated[int, Meta(ge=0, le=_engine.MOST_NEIGHBOURS)]
Width = Annotated[int, Meta(ge=0, le=_engine.WIDEST_APPEARANCE)]
Rate = Annotated[float, Meta(ge=1, le=120)]
Lag = Annotated[int, Meta(ge=1, le=256)]


class Features(Struct, frozen=True):
    """How frames become the network's inputs."""

    joints: Annotated[tuple[str, ...], Meta(min_length=1, max_length=256)]
    rate: Rate
    near_people: Slots
    near_objects: Slots
    reach: Annotated[float, Meta(gt=0, le=1e4)]
    absolute: bool = False
    zones_only: bool = False
    person_appearance: Width = 0
    object_appearance: Width = 0
    names: Annotated[tuple[str, ...], Meta(max_length=MOST_CLASSES)] = ()
    """Names of objects and zones that are inputs."""

    def __post_init__(self) -> None:
        if len(set(self.joints)) < len(self.joints):
            raise ValueError("a joint is named twice")
        if not self.near_objects:
            raise ValueError("near_objects must be 1 or more")

    @property
    def object_inputs(self) -> int:
        """The width of an object's appearance with its name."""
        return self.object_appearance + len(self.names)


class Labels(Struct, frozen=True):
    """The classes of one kind of entity."""

    names: Annotated[tuple[str, ...], Meta(max_length=MOST_CLASSES)] = ()
    transitions: tuple[tuple[float, ...], ...] = ()
    """Log scores, by the label of one step and then of the next."""
    has_target: tuple[bool, ...] = ()

    def __post_init__(self) -> None:
        sizes = {len(self.transitions), len(self.has_target), *map(len, self.transitions)}
        if sizes != {len(self.names)}:
            raise ValueError("transitions and has_target must have an entry for each label")


class Decoding(Struct, frozen=True):
    """How the network's scores become segments."""

    people: Labels
    objects: Labels
    window: Lag
    """Each step scores its own moment and `window - 1` earlier ones."""
    lag: Lag
    """Steps after which a moment's label is final."""
    least_confidence: Annotated[float, Meta(ge=0, le=1)] = 0.0
    offline: bool = False

    def __post_init__(self) -> None:
        if not self.people.names:
            raise ValueError("a model needs labels for people")


class Card(Struct, frozen=True, kw_only=True):
    """What a model reads, what it can say, and where it comes from."""

    format_version: int = FORMAT_VERSION
    feature_version: int = FEATURE_VERSION
    family: str
    native: bool
    """Whether the C++ engine has this network."""
    state_width: Annotated[int, Meta(ge=0, le=1 << 20)]
    weights: int
    features: Features
    decoding: Decoding
    settings: dict[str, Any]
    """Of the training run."""
    precisions: tuple[str, ...] = ("float32",)
    """Those that passed the label check."""
    rules: tuple[Rule, ...] = ()
    """Those that make its events, unless users replace them."""
    about: str = ""
    """The training data, and the model's limits."""
    terms: str = ""
    """What the weights may be used for."""
    credits: tuple[str, ...] = ()
    """Those whose data it learned from."""
    trained_on_clips: tuple[str, ...] = ()
    """Fingerprints, by which scoring knows training data."""
    scores: dict[str, str] = {}

    @property
    def person_labels(self) -> tuple[str, ...]:
        """A last class named "" means none of them, and makes no segment."""
        return tuple(filter(None, self.decoding.people.names))

    @property
    def object_labels(self) -> tuple[str, ...]:
        return self.decoding.objects.names

    @property
    def joints(self) -> tuple[str, ...]:
        return self.features.joints

    @property
    def rate(self) -> float:
        return self.features.rate

    @property
    def reads_objects(self) -> bool:
        return not self.features.zones_only

    @property
    def delay(self) -> float:
        """Seconds from a moment to its final label: the decoder's lag, and a step to resample."""
        return float("inf") if self.decoding.offline else (self.decoding.lag + 1) / self.rate
