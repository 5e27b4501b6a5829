"""Which events a request is about."""

from datetime import timezone, tzinfo
from typing import Annotated, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from msgspec import Meta, Struct

from geovis_edge.errors import InputError

NAMES = ("camera", "rule", "label", "target")
PAGE = 1000

UnixTime = Annotated[float, Meta(ge=-1e11, le=1e11)]
Mark = Literal["true", "false", "none"]
MARKS: dict[Mark, bool | None] = {"true": True, "false": False, "none": None}


class Filter(Struct, forbid_unknown_fields=True):
    """Names are compared as text. `after` and `before` bound the start."""

    camera: str | None = None
    rule: str | None = None
    label: str | None = None
    target: str | None = None
    after: UnixTime | None = None
    before: UnixTime | None = None

    def names(self) -> dict[str, str]:
        return {key: value for key in NAMES if (value := getattr(self, key)) is not None}

    def kinds(self) -> str:
        """SQL for the rows of `kinds` that fit, with `names` as its parameters."""
        return "kinds WHERE " + " AND ".join(["1", *(f"{key} = :{key}" for key in self.names())])


class Query(Filter):
    """A page of events. `cursor` goes on from the one before."""

    mark: Mark | None = None
    cursor: Annotated[int, Meta(ge=0, lt=1 << 62)] | None = None
    limit: Annotated[int, Meta(ge=1, le=PAGE)] = 100


def time_zone(name: str) -> tzinfo:
    try:
        return timezone.utc if name == "UTC" else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(
            f'tz must name a time zone like "Asia/Kolkata", but is "{name}".'
        ) from None
