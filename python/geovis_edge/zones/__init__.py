"""Finds the surfaces that hands touch, in unlabelled tracks."""

from geovis_edge.zones.mining import MinedZone, Mining, mine_zones

__all__ = ["MinedZone", "Mining", "mine_zones"]
