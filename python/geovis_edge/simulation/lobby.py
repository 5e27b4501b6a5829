"""Lobbies with ATMs and check-in machines, as a pose tracker would report them."""

from dataclasses import dataclass, replace

import msgspec
import numpy as np

from geovis_edge.data.chunk import Chunk, Sightings
from geovis_edge.data.dataset import Clip
from geovis_edge.data.timeline import Timeline
from geovis_edge.errors import InputError
from geovis_edge.runtime.events import Event
from geovis_edge.simulation.actor import WAYS
from geovis_edge.simulation.camera import Camera
from geovis_edge.simulation.figure import SKELETON
from geovis_edge.simulation.keyframes import Array
from geovis_edge.simulation.noise import POSELIFT, Mask, TrackerNoise, add_noise, relabel
from geovis_edge.simulation.occlusion import behind_machine, behind_others, behind_own_body
from geovis_edge.simulation.recording import as_tracks, frame_times
from geovis_edge.simulation.room import Machine, Room, random_room, with_desks
from geovis_edge.simulation.traffic import Traffic, steady_crowd
from geovis_edge.simulation.visitor import Visitor

LOBBY_CLASSES = ("standing", "walking", "using")
PAPER_CLASSES = ("standing", "walking", "check_in", "atm")
UNBROKEN = replace(POSELIFT, dropouts=0.0, id_changes=0.0)
"""Jitter and lost joints, but everyone keeps their id and stays in view."""
# A detector misses a person of whom it sees fewer joints than this.
_FEWEST_JOINTS = 4


@dataclass(frozen=True)
class Lobby:
    """One camera's recording, and the truth about it."""

    clip: Clip
    """Labelled with `LOBBY_CLASSES`; the target of `using` is the zone."""
    paper_clip: Clip
    """The same tracks and zones, labelled with `PAPER_CLASSES`."""
    visits: list[Event]
    """Each use of a machine, whole, whatever the tracker made of it."""


def simulate_lobby(
    seed: int = 0,
    duration: float = 600.0,
    rate: float = 15.0,
    *,
    machines: int | None = None,
    noise: TrackerNoise = POSELIFT,
    desks: bool = False,
) -> Lobby:
    """A random room, camera and traffic. The seed alone fixes the room and the camera."""
    times, rng = frame_times(duration, rate), np.random.default_rng(seed)
    room = random_room(rng, machines)
    if desks:
        room = with_desks(room, rng)
    visitors = Traffic(room, duration, rng).visitors
    return film(f"lobby-{seed}", room, visitors, times, duration, noise, rng)


def simulate_crowd(
    people: int = 8,
    duration: float = 60.0,
    rate: float = 5.0,
    seed: int = 0,
    *,
    machines: int = 4,
    noise: TrackerNoise = UNBROKEN,
) -> Lobby:
    """A lobby with exactly `people` in every frame, unless `noise` has dropouts."""
    if people < 0:
        raise InputError(f"a crowd has 0 or more people, but got {people}.")
    times, rng = frame_times(duration, rate), np.random.default_rng(seed)
    room = random_room(rng, machines)
    crowd = steady_crowd(room, people, duration, rng)
    # From outside the room, with a wide lens, the camera has everyone in front of it.
    position = np.array([room.width / 2 + 1, 4.0, room.depth + 1])
    room = replace(room, camera=Camera(position, np.array([0, 0.5, 2.5]), 85.0, (1920, 1080)))
    return film(f"crowd-{seed}", room, crowd, times, duration, noise, rng, keep_all=True)


def lobby_demo(rate: float = 15.0) -> Lobby:
    """40 s: one person uses an ATM, one waits with a phone and then checks in, one walks by."""
    rng = np.random.default_rng(0)
    atm = Machine("atm", "atm", np.array([-0.9, 0, 0.2]), 0.0, 1.1, (0.5, 0.45, 0.16))
    desk = Machine("check_in", "check_in", np.array([1.0, 0, 0.2]), 0.0, 1.2, (0.34, 0.32, 0.1))
    camera = Camera(np.array([4.6, 2.9, 4.4]), np.array([0, 0.9, 1.2]), 62.0, (1280, 720))
    room = Room(8.0, 6.0, [atm, desk], camera)

    user = Visitor(1, 0.0, (-3.0, 0, 3.6), rng)
    user.walk(atm.to_world((0, 0, 1.6)), atm.to_world((0, 0, 0.58)))
    user.use(atm, 22.0)
    user.walk(atm.to_world((-0.9, 0, 1.2)), np.array([-3.6, 0, 3.2]))
    guest = Visitor(2, 4.0, (-2.0, 0, 4.0), rng)
    guest.walk(desk.to_world((0.3, 0, 2.0)))
    guest.stand(14.0, np.pi, "typing")
    guest.walk(desk.to_world((0, 0, 0.58)))
    guest.use(desk, 10.0)
    guest.walk(desk.to_world((0, 0, 1.6)), np.array([-2.5, 0, 3.8]))
    passer = Visitor(3, 12.0, (-3.8, 0, 2.2), rng)
    passer.walk(np.array([-0.5, 0, 1.7]), np.array([2.6, 0, 1.2]))
    times = frame_times(40.0, rate)
    return film("lobby-demo", room, [user, guest, passer], times, 40.0, UNBROKEN, rng)


def simulate_fall(
    seed: int = 0, lying: float = 8.0, rate: float = 15.0, *, noise: TrackerNoise = UNBROKEN
) -> Clip:
    """Someone walks in, falls, lies for `lying` seconds and a moment, gets up and walks out."""
    rng = np.random.default_rng(seed)
    position = np.array([rng.uniform(-2, 2), rng.uniform(2.2, 3), 7])
    room = Room(8.0, 6.0, [], Camera(position, np.array([0, 0.7, 2.5]), 75.0, (1280, 720)))
    person = Visitor(1, 0.0, (-3, 0, rng.uniform(1.5, 3)), rng)
    person.walk(np.array([0, 0, 2.5]))
    person.fall(lying, WAYS[seed % len(WAYS)])
    person.walk(np.array([3, 0, 2]))
    times = frame_times(person.now, rate)
    return film(f"fall-{seed}", room, [person], times, person.now, noise, rng).clip


def film(
    name: str,
    room: Room,
    visitors: list[Visitor],
    times: Array,
    duration: float,
    noise: TrackerNoise,
    rng: np.random.Generator,
    *,
    keep_all: bool = False,
) -> Lobby:
    """Play the visitors' scripts to the room's camera and a tracker."""
    clean, hidden = _sight(room, visitors, times, keep_all=keep_all)
    noisy, tracklets = add_noise(clean, SKELETON, noise, rng, hidden)
    tracks = as_tracks(noisy, SKELETON, room.camera.size, name)
    script = Timeline(segment for visitor in visitors for segment in visitor.script)
    actions = relabel(script, tracklets)
    merged = Timeline(
        segment if segment.target is None else msgspec.structs.replace(segment, label="using")
        for segment in actions
    )
    visits = []
    for use in script:
        start, end = max(use.start, 0.0), min(use.end or 0.0, duration)
        if use.target is not None and start < end:
            ids = (
                t.id for t in tracklets if t.person == use.id and t.start < end and t.end > start
            )
            visits.append(Event("using", use.target, start, end, tuple(ids)))
    zones = room.zones()
    clip, paper_clip = (Clip(name, name, tracks, labels, zones) for labels in (merged, actions))
    return Lobby(clip, paper_clip, visits)


def _sight(
    room: Room, visitors: list[Visitor], times: Array, *, keep_all: bool
) -> tuple[Chunk, Mask]:
    """What a faultless tracker would report, and which of those joints are hidden."""
    camera = room.camera
    spans = [np.arange(*np.searchsorted(times, (v.arrival, v.now))) for v in visitors]
    frames = np.concatenate([np.zeros(0, np.intp), *spans])
    ids = np.repeat([visitor.id for visitor in visitors], [len(span) for span in spans])
    keypoints = np.ones((len(frames), len(SKELETON), 3), np.float32)
    hidden = np.zeros(keypoints.shape[:2], np.bool_)
    distances = np.zeros(len(frames))
    order = np.argsort(frames, kind="stable")
    places = np.split(np.argsort(order), np.cumsum([len(span) for span in spans]))
    for visitor, span, rows in zip(visitors, spans, places, strict=False):
        if not len(span):
            continue
        joints = visitor.joints(times[span])
        keypoints[rows, :, :2] = camera.project(joints)
        distances[rows] = np.linalg.norm(joints[:, 11] - camera.position, axis=1)
        hidden[rows] = behind_own_body(joints, camera.position)
        for machine in room.machines:
            hidden[rows] |= behind_machine(joints, camera.position, machine)
    frames, ids, pixels = frames[order], ids[order], keypoints[..., :2]
    hidden |= behind_others(pixels, distances, frames)

    kept = np.ones(len(frames), np.bool_)
    if not keep_all:
        outside = ~((pixels > 0) & (pixels < camera.size)).all(axis=-1)
        keypoints[outside] = (np.nan, np.nan, 0)
        kept = (~(hidden | outside)).sum(axis=1) >= _FEWEST_JOINTS
    offsets = np.searchsorted(frames[kept], np.arange(len(times) + 1))
    people = Sightings(offsets, ids[kept].tolist(), keypoints[kept])
    nothing = Sightings(np.zeros_like(offsets), [], np.zeros((0, 4), np.float32))
    return Chunk(times, people, nothing), hidden[kept]
