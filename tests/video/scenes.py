"""Drawn videos, with a detector and a pose estimator that go by colour."""

from fractions import Fraction
from itertools import takewhile

import av
import numpy as np
from scipy import ndimage

from geovis_edge.data.skeleton import Skeleton
from geovis_edge.video import read_video
from geovis_edge.video.detectors import Detections
from geovis_edge.video.poses import Pose
from geovis_edge.video.recording import Recording
from geovis_edge.video.source import Source

SIZE = (320, 240)
# Each joint's place in the person's box.
BODY = np.column_stack([[0.5] + [0.85, 0.15] * 8, np.linspace(0.1, 0.9, 17)])


def scene(people=(), cups=()):
    """People are red bars at each x; cups are blue squares with a white spot at each x, y."""
    pixels = np.full((SIZE[1], SIZE[0], 3), 110, np.uint8)
    for x, y in np.reshape(cups, (-1, 2)).astype(int):
        pixels[y : y + 24, x : x + 24] = (0, 0, 255)
        pixels[y + 5 : y + 14, x + 5 : x + 14] = 255
    for x in people:
        pixels[60:180, int(x) : int(x) + 44] = (255, 0, 0)
    return pixels


def write_video(
    path, pictures, times=None, codec="h264", rotation=0, aspect=None, b_frames=0, **options
):
    pictures = list(pictures)
    times = np.arange(len(pictures)) / 10 if times is None else times
    with av.open(f"file:{path}", "w", container_options=options) as container:
        stream = container.add_stream(codec, rate=10)
        encoder = stream.codec_context
        encoder.height, encoder.width = pictures[0].shape[:2]
        encoder.pix_fmt = "rgb8" if codec == "gif" else "yuv420p"
        encoder.time_base = Fraction(1, 10 if path.suffix in (".avi", ".264") else 1000)
        encoder.options = {"preset": "ultrafast", "bf": str(b_frames)} if codec == "h264" else {}
        if aspect:
            encoder.sample_aspect_ratio = aspect
        if rotation:
            stream.set_display_rotation(rotation)
        for time, pixels in zip(times, pictures, strict=True):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = round(1000 * time), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def boxes_of(picture, channel):
    pixels = np.asarray(picture)
    regions = ndimage.find_objects(
        ndimage.label((pixels[..., channel] > 170) & (pixels[..., 1] < 70))[0]
    )
    boxes = np.reshape([[x.start, y.start, x.stop, y.stop] for y, x in regions], (-1, 4))
    return boxes[(boxes[:, 2:] - boxes[:, :2]).min(1) > 8].astype(float)


class ColourDetector:
    def __init__(self, names=("cup",)):
        self.runs, self._names = 0, names

    def __call__(self, picture):
        people, cups = boxes_of(picture, 0), boxes_of(picture, 2)
        name = self._names[min(self.runs, len(self._names) - 1)]
        self.runs += 1
        names = np.array(["person"] * len(people) + [name] * len(cups), str)
        return Detections(np.vstack([people, cups]), np.full(len(names), 0.9), names)


class ColourPose:
    """Its windows are just the centre of a box. It fails wherever `blind(x)`."""

    skeleton = Skeleton.of("coco17")

    def __init__(self, blind=lambda x: False, clear=True):
        self.crops, self._blind, self._clear = 0, blind, clear

    def window_around(self, box):
        return np.array([[1, 0, (box[0] + box[2]) / 2], [0, 1, (box[1] + box[3]) / 2]])

    def __call__(self, pictures, windows):
        self.crops += len(windows)
        return [self._pose(*view) for view in zip(pictures, windows, strict=True)]

    def _pose(self, picture, window):
        for box in boxes_of(picture, 0):
            if box[0] < window[0, 2] < box[2] and not self._blind(box[0]):
                joints = np.column_stack([box[:2] + BODY * (box[2:] - box[:2]), np.ones(17)])
                return Pose(joints, self.window_around(box), self._clear)
        return None


def read_drawn(source, **options):
    return read_video(source, **{"detector": ColourDetector(), "pose": ColourPose(), **options})


def between(tmp_path, video, start, end):
    """A few seconds of a real clip."""
    frames = takewhile(lambda item: item[0] < end, Recording(Source.of(video), 1))
    times, pictures = zip(
        *[(t, f.to_ndarray(format="rgb24")) for t, f in frames if t >= start], strict=True
    )
    return write_video(tmp_path / "part.mp4", pictures, times)
