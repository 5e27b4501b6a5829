"""The tables of a site's TOML file. docs/serve.md explains each key."""

import re
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import Meta, Struct, field

from geovis_edge.data.rule import LONGEST_NAME, Rule
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.tracks import picture_size

Seconds = Annotated[float, Meta(ge=0, le=86400)]
Text = Annotated[str, Meta(min_length=1, max_length=4096)]
Threads = Annotated[int, Meta(ge=1, le=1024)]
Megabytes = Annotated[float, Meta(gt=0, le=10**7)]
EvidenceKind = Literal["memory", "skeletons", "pictures"]
Token = Annotated[str, Meta(min_length=16, pattern=r"\A[!-~]+\Z")]


def is_loopback(host: str) -> bool:
    """Whether this name or address can only mean the machine itself."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _check_topic(key: str, topic: str) -> None:
    if not topic.isprintable() or re.search(r"[+#]|^\$|/$", topic):
        raise ValueError(f"{key} must be one topic, without +, #, a leading $ or a final /")


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Http(_Table, frozen=True):
    host: Text = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 8970
    token: Token | None = None

    def __post_init__(self) -> None:
        if not is_loopback(self.host) and self.token is None:
            raise ValueError(f'other machines can reach the host "{self.host}", so set a token')


class Database(_Table, frozen=True):
    path: Path = Path("geovis.db")
    retain_days: Annotated[float, Meta(gt=0, le=36500)] = 30
    max_events: Annotated[int, Meta(ge=1, le=10**12)] = 1_000_000
    max_replays_mb: Megabytes = 1000
    max_pictures_mb: Megabytes = 1000


class Mqtt(_Table, frozen=True):
    host: Text
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    user: Text | None = None
    password: Text | None = None
    topic_prefix: Text = "geovis"
    client_id: Text | None = None
    tls: bool = False
    tls_ca_certs: Path | None = None
    tls_client_cert: Path | None = None
    tls_client_key: Path | None = None
    discovery: bool = False
    discovery_prefix: Text = "homeassistant"

    def __post_init__(self) -> None:
        _check_topic("topic_prefix", self.topic_prefix)
        _check_topic("discovery_prefix", self.discovery_prefix)
        if re.search(r"[/@\s]|^[^:]*:[^:]*$", self.host):
            raise ValueError("host must be a name or an address alone; port has a key of its own")
        if self.password and not self.user:
            raise ValueError("a password needs a user")
        if self.tls_client_key and not self.tls_client_cert:
            raise ValueError("tls_client_key needs tls_client_cert")


class Webhook(_Table, frozen=True):
    url: Text
    headers: dict[str, str] = {}

    def __post_init__(self) -> None:
        parts = urlsplit(self.url)
        if parts.username is not None:
            raise ValueError("url must not hold a login. Put an Authorization into headers")
        plain = re.fullmatch("https?://[!-~]+", self.url)
        if not plain or not parts.hostname or parts.port == 0:
            raise ValueError("url must be an http:// or https:// address, in ASCII without spaces")
        for name, value in self.headers.items():
            if not re.fullmatch(r"[\w-]+", name, re.ASCII) or not re.fullmatch("[ -~]*", value):
                raise ValueError(f"headers.{name} must be one line of ASCII")


class CameraSettings(_Table, frozen=True):
    source: Text | int | None = None
    topic: Text | None = None
    skeleton: str | list[str] | None = None
    size: tuple[int, int] | None = None
    model: Text = "lobby"
    zones: Path | None = None
    still: Path | None = None
    labels: list[str] | None = None
    min_duration: Seconds | None = None
    max_gap: Seconds | None = None
    rules: list[Rule] = []
    evidence: EvidenceKind | None = None
    rotate: Literal[0, 90, 180, 270] = 0
    timeout: Annotated[float, Meta(gt=0, le=86400)] = 5.0
    frozen_after: Seconds = 60.0
    objects: bool | list[str] | None = None
    detector: Path | None = None
    pose: Path | None = None
    appearance: Text | None = None
    threads: Threads | None = None

    def __post_init__(self) -> None:
        if (self.source is None) == (self.topic is None):
            raise ValueError("needs either a source, such as rtsp://..., or an MQTT topic")
        misplaced = ("skeleton", "size") if self.topic is None else _VIDEO_KEYS
        for key in misplaced:
            if getattr(self, key) is not None:
                raise ValueError(f"{key} does not go with a {'topic' if self.topic else 'source'}")
        if self.topic:
            _check_topic("topic", self.topic)
        if (self.skeleton is None) != (self.size is None):
            raise ValueError("skeleton and size go together")
        if self.skeleton is not None and self.size is not None:
            Skeleton.of(self.skeleton)
            picture_size(self.size)

    @property
    def origin(self) -> tuple[object, ...]:
        """What decides where things are in the picture."""
        return self.source, self.topic, self.skeleton, self.size, self.rotate


_VIDEO_KEYS = ("objects", "detector", "pose", "appearance", "threads")


class Site(_Table, frozen=True):
    cameras: dict[str, CameraSettings] = {}
    http: Http = field(default_factory=Http)
    database: Database = field(default_factory=Database)
    mqtt: Mqtt | None = None
    webhook: Webhook | None = None
    evidence: EvidenceKind = "memory"
    threads: Threads | None = None

    def __post_init__(self) -> None:
        for name, camera in self.cameras.items():
            if not 0 < len(name) <= LONGEST_NAME:
                raise ValueError(f"cameras: a name must have 1 to {LONGEST_NAME} characters")
            if camera.topic and self.mqtt is None:
                raise ValueError(f"cameras.{name}.topic: needs an [mqtt] table")

    def __repr__(self) -> str:
        return f"<Site of {len(self.cameras)} cameras>"  # The fields hold passwords.
