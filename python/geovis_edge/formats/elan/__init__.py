"""ELAN's `.eaf`, in which a timeline is corrected beside its video."""

from geovis_edge.formats.elan.reader import read_elan
from geovis_edge.formats.elan.writer import write_blank_elan, write_elan

__all__ = ["read_elan", "write_blank_elan", "write_elan"]
