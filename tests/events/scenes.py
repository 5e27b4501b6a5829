"""Scripted scenes before one ATM, and their events."""

from functools import cache

import numpy as np

import geovis_edge as gv
from geovis_edge.simulation.camera import Camera
from geovis_edge.simulation.lobby import film
from geovis_edge.simulation.noise import POSELIFT
from geovis_edge.simulation.recording import frame_times
from geovis_edge.simulation.room import Machine, Room
from geovis_edge.simulation.visitor import Visitor

ATM = Machine("atm", "atm", np.array([-0.9, 0, 0.2]), 0.0, 1.1, (0.5, 0.45, 0.16))
CAMERA = Camera(np.array([4.6, 2.9, 4.4]), np.array([0, 0.9, 1.6]), 66.0, (1280, 720))
DOOR, EXIT = np.array([-3.8, 0, 4.2]), np.array([3.0, 0, 0.6])


def area(name, left, near, right, far):
    corners = np.array([(left, 0, near), (right, 0, near), (right, 0, far), (left, 0, far)])
    return gv.Area(name, tuple(map(tuple, (CAMERA.project(corners) / CAMERA.size).tolist())))


AREAS = [area("before_atm", -1.9, 0.1, 0.1, 1.5), area("hall", -2.6, 1.9, 1.6, 4.2)]


class Scene:
    def __init__(self, seed):
        self.rng, self.visitors = np.random.default_rng(seed), []

    def enter(self, time):
        self.visitors.append(Visitor(len(self.visitors) + 1, time, DOOR, self.rng))
        return self.visitors[-1]

    def wait(self, time, x, z, until):
        """Returns when they are in place."""
        visitor = self.enter(time)
        visitor.walk(np.array([x, 0, z]))
        arrived = visitor.now
        visitor.stand(until - arrived, np.pi)
        visitor.walk(DOOR)
        return arrived

    def use(self, time, seconds):
        visitor = self.enter(time)
        visitor.walk(ATM.to_world((0, 0, 1.6)), ATM.to_world((0, 0, 0.58)))
        began = visitor.now
        visitor.use(ATM, seconds)
        visitor.walk(ATM.to_world((-0.9, 0, 1.2)), DOOR)
        return began

    def pass_by(self, times):
        for moment in times:
            self.enter(moment).walk(np.array([0, 0, 2.6]), EXIT)

    def clip(self, seconds, noise=POSELIFT):
        room, times = Room(8.0, 6.0, [ATM], CAMERA), frame_times(seconds, 10)
        return film("scene", room, self.visitors, times, seconds, noise, self.rng).clip


@cache
def lobby():
    return gv.Recognizer("lobby")


def events_for(clip, rule):
    tracks = clip.tracks
    return gv.Events.of(lobby(), tracks.skeleton, tracks.size, clip.zones, [rule], areas=AREAS)


def streamed(clip, events, before_each=lambda _: None):
    stream, found = lobby().stream(clip.tracks.skeleton, clip.tracks.size, clip.zones), []
    for frame in clip.tracks:
        before_each(frame)
        found += events.push(stream.push(frame), frame)
    found += events.push(stream.close()) + events.close()
    return sorted(found, key=lambda event: (event.start, event.rule, event.end))


def spans(clip, rule):
    """Of the rule's events in a stream, which must also be those of its recording."""
    events = events_for(clip, rule)
    found = streamed(clip, events)
    assert events.in_timeline(lobby().recognize(clip.tracks, clip.zones), clip.tracks) == found
    return [(event.start, event.end) for event in found if event.rule == rule.name]
