"""An event as it is stored and sent."""

from typing import Literal

import msgspec
from msgspec.structs import force_setattr

from geovis_edge.data.frame import Id

EndReason = Literal["finished", "offline", "reset", "stopped", "interrupted"]


class Record(msgspec.Struct, frozen=True, kw_only=True):
    """Stored as JSON, so a field that is added later needs a default. Times are Unix times."""

    id: str
    camera: str
    rule: str = ""
    """Left out, it is the label: a model's default rules are named so."""
    label: str | None
    target: Id | None
    person: Id
    person_ids: tuple[Id, ...]
    confidence: float | None
    start_time: float
    last_seen: float
    end_time: float | None = None
    end_reason: EndReason | None = None

    def __post_init__(self) -> None:
        if not self.rule:
            force_setattr(self, "rule", self.label)

    def message(self) -> bytes:
        """For MQTT and the webhook."""
        kind = "new" if self.end_time is None else "end"
        return msgspec.json.encode({"type": kind, "after": self})
