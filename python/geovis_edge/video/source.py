"""Tells files, webcams and URLs apart, and keeps passwords out of their names."""

import os
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from geovis_edge.formats.atomic import PathLike

SourceLike = PathLike | int

SUFFIXES = re.compile(
    r"\.(3gp|asf|avi|dav|flv|gif|h?26[45]|hevc|m2ts|m4v|mjpe?g|mkv|mov|mp4|mpe?g|mts|mxf|ogv|ts"
    r"|webm|wmv|y4m)$",
    re.IGNORECASE,
)
URL = re.compile(r"[a-z][a-z0-9+]+:/", re.IGNORECASE)
# The shortest login, if any, that leaves a host and then a path without a fragment.
LOGIN = re.compile(r"(?s)(\w+://)(?:(.*?)@)??((?:[\w.-]+|\[[^]]+\])(?::\d+)?(?:[/?][^#]*)?)")
WEBCAM = re.compile(r"(?:/dev/video)?(\d+)")


@dataclass(frozen=True)
class Source:
    """What FFmpeg needs in order to open a video."""

    name: str
    """Safe to show."""
    address: str = field(repr=False)
    format: str | None = None
    path: Path | None = field(default=None, repr=False)
    """Only a local file has one."""

    @classmethod
    def of(cls, source: SourceLike) -> "Source":
        text = _text(source)
        if URL.match(text):
            # Path() leaves one slash of the two.
            address = re.sub(":/+", "://", text, count=1) if isinstance(source, Path) else text
            return cls(without_secrets(address), _with_escaped_login(address))
        if webcam := WEBCAM.fullmatch(text):
            if sys.platform == "darwin":
                return cls(f"webcam {webcam[1]}", webcam[1], "avfoundation")
            return cls(f"webcam {webcam[1]}", f"/dev/video{webcam[1]}", "v4l2")
        # Without the prefix, FFmpeg reads "12:30.mp4" as a protocol.
        return cls(without_secrets(text), f"file:{text}", path=Path(text))


def is_video(source: SourceLike) -> bool:
    """Whether this names a video file, a URL or a webcam, going by the name alone."""
    text = _text(source)
    return bool(URL.match(text) or WEBCAM.fullmatch(text) or SUFFIXES.search(text))


def without_secrets(url: str) -> str:
    """Hide the user, the password and the query, and a password that a camera wants in its path."""
    # Up to the last @, since people paste passwords with @, / and # in them.
    url = re.sub(r"(?s)^(\s*[a-zA-Z][\w+]+:/+|(?=[^/:]+:.*@[^/]+/)).*@", r"\1***@", url)
    hidden = re.sub(r"(?is)(\?|(?:pass\w*|pwd|token|secret|key|auth)=).*", r"\1***", url)
    return hidden if URL.match(url.strip()) else url


def _with_escaped_login(url: str) -> str:
    """FFmpeg ends the host at the first #, / or ?, even within a password."""
    parts = LOGIN.fullmatch(url)
    if parts is None or parts[2] is None:
        return url
    login = quote(re.sub("%(?![0-9a-fA-F]{2})", "%25", parts[2]), safe="%:!$&'()*+,;=")
    return f"{parts[1]}{login}@{parts[3]}"


def _text(source: SourceLike) -> str:
    return str(source) if isinstance(source, int) else os.fspath(source)
