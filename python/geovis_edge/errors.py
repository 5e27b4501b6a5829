"""The errors that users can cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class GeoVisError(Exception):
    """Base of the errors below."""


class InputError(GeoVisError, ValueError):
    """A frame, file or argument is not what was expected."""


class ModelError(GeoVisError):
    """A model is missing, damaged, too new, or unfit for the call."""


class BackendError(GeoVisError):
    """A back end or an optional dependency cannot run here."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports of an extra, so that a missing one names its install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise BackendError(
            f'{error.name} is not installed. Run: pip install "geovis-edge[{extra}]"'
        ) from error
