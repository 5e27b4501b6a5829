"""Ids for detections that have none."""
