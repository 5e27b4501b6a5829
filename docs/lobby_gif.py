"""Draws the README's moving picture: `python docs/lobby_gif.py`. The labels are the model's own."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import geovis_edge as gv
from geovis_edge.simulation.camera import Camera
from geovis_edge.simulation.lobby import film
from geovis_edge.simulation.noise import TrackerNoise
from geovis_edge.simulation.recording import frame_times
from geovis_edge.simulation.room import Machine, Room
from geovis_edge.simulation.visitor import Visitor
from geovis_edge.video.overlay import BACKGROUND
from geovis_edge.video.painter import Painter

SIZE, RATE, SECONDS = (800, 400), 10, 18

rng = np.random.default_rng(0)
atm = Machine("atm", "atm", np.array([-0.9, 0, 0.2]), 0.0, 1.1, (0.5, 0.45, 0.16))
camera = Camera(np.array([4.4, 2.4, 3.4]), np.array([0, 0.8, 1.2]), 62.0, SIZE)
user, walker = Visitor(1, 0.0, (-2.6, 0, 2.4), rng), Visitor(2, 3.0, (2.6, 0, -2.2), rng)
user.walk(atm.to_world((0, 0, 1.4)), atm.to_world((0, 0, 0.58)))
user.use(atm, 11.0)
user.walk(np.array([-3.6, 0, 3.2]))
walker.walk(np.array([1.3, 0, 0.1]))
walker.fall(4.0, "forwards")
walker.walk(np.array([0.5, 0, 3.6]))
noise = TrackerNoise(jitter=0.01, lost_joints={"": 0}, dropouts=0, id_changes=0, hidden_lost=0)
room, times = Room(8.0, 6.0, [atm], camera), frame_times(SECONDS, RATE)
clip = film("lobby", room, [user, walker], times, SECONDS, noise, rng).clip

recognizer, tracks = gv.Recognizer("lobby"), clip.tracks
timeline = recognizer.recognize(tracks, clip.zones)
events = gv.Events.of(recognizer, tracks.skeleton, SIZE, clip.zones).in_timeline(timeline, tracks)
painter, font = Painter(tracks, timeline, clip.zones, SIZE), ImageFont.load_default(17)
pictures = []
for frame in tracks:
    painter.paint(picture := Image.new("RGB", SIZE, BACKGROUND), frame)
    lines = [
        f"{e.rule} {e.target or ''}".strip() + f": {min(e.end, frame.time) - e.start:.0f} s"
        for e in events
        if e.start <= frame.time
    ]
    ImageDraw.Draw(picture).text(
        (14, 10), "\n".join(["Events (simulated scene)", *lines]), font=font
    )
    pictures.append(picture)
first, *rest = pictures
first.save(
    Path(__file__).with_name("lobby.gif"),
    append_images=rest,
    duration=1000 // RATE,
    loop=0,
    save_all=True,
)
