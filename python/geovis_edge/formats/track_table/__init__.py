"""Keypoints or boxes in CSV, as scripts around MediaPipe, Ultralytics and supervision save them.

A wide table has a row for each person or box, and a long one has a row for each joint.
"""

from geovis_edge.formats.track_table.reader import read_table_folder, read_track_table

__all__ = ["read_table_folder", "read_track_table"]
