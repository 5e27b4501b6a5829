"""Tracks from a video file, a webcam or a network camera."""

from geovis_edge.video.networks import NETWORK_NAMES, Networks
from geovis_edge.video.reader import RATE, VideoTracks, read_video
from geovis_edge.video.source import is_video

__all__ = ["NETWORK_NAMES", "RATE", "Networks", "VideoTracks", "is_video", "read_video"]
